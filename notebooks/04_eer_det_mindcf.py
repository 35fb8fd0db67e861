# ---
# jupyter:
#   jupytext:
#     formats: ipynb,py:percent
#     notebook_metadata_filter: -jupytext.text_representation.jupytext_version
#     text_representation:
#       extension: .py
#       format_name: percent
#       format_version: '1.3'
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # 04 · EER, DET and minDCF
#
# **How good is this verifier, in one number?** After this chapter you can compute the field's three
# standard measures from scratch, choose a threshold for a purpose, and say how far to trust the
# result. It takes about 40 minutes.
#
# Press **Play**, and watch every view move with the threshold. We build each view below.

# %% jupyter={"source_hidden": true} tags=["hide-input"]
import numpy as np
import pandas as pd
from scipy.stats import norm

from samevoice import book, plots, verify, widgets
from samevoice.encoders import load_encoder

clips = book.timit()
embeddings = dict(
    zip(
        clips["utt_id"],
        load_encoder("handcrafted").embed(book.waves(clips)),
        strict=True,
    )
)
utts, trials = verify.build_trials(clips)
trials = trials.query("same_gender")
scores, is_target = (
    verify.score_trials(trials, utts, embeddings),
    verify.is_target(trials["label"]),
)
widgets.ThresholdExplorer(scores, is_target)

# %% [markdown]
# These are the same-gender trials of chapter 03. All we need from them is two arrays: `scores`, and
# `is_target`, which is `True` for the target trials.
#
# ## How often is each error made?
#
# > **In short:** FAR is the share of impostors let in. FRR is the share of true speakers kept out.
#
# The **false-accept rate (FAR)** counts only non-target trials, and the **false-reject rate (FRR)**
# counts only target trials. So it does not matter that one kind is more common.


# %%
def rates(threshold):
    accepted = scores >= threshold
    return accepted[~is_target].mean(), (~accepted[is_target]).mean()


for threshold in (0.5, 0.7, 0.9):
    print("threshold {}: FAR {:6.1%}, FRR {:6.1%}".format(threshold, *rates(threshold)))

# %% [markdown]
# As the threshold rises, FAR falls and FRR rises. The rates change only when the threshold passes a
# score. So we try each distinct score, and then infinity, which rejects everything.

# %% mystnb={"image": {"alt": "FAR falls and FRR rises as the threshold goes up. The two lines cross once."}}
thresholds = np.append(np.unique(scores), np.inf)
far, frr = np.array([rates(threshold) for threshold in thresholds]).T
plots.error_curves(thresholds, far, frr)

# %% [markdown]
# Pick a threshold on the horizontal axis and read both rates above it. Each step in the FRR line is
# one target trial.
#
# <details><summary>Why not use a fixed grid of thresholds from −1 to 1?</summary>
#
# A grid can step over the best threshold, and other systems give scores far outside that range. Using
# the distinct scores also treats ties correctly: equal scores are accepted or rejected together, as
# they would be in real use.
#
# Our loop reads every score once per threshold, which is too slow for a million trials. The package
# sorts the scores once and counts by binary search.
#
# </details>
#
# ## Where do the two rates meet?
#
# > **In short:** The equal error rate (EER) is the error where FAR equals FRR. Lower is better, and
# > guessing gives 50 %.
#
# Both lines are staircases, so they rarely meet exactly. We find the last point before they cross and
# the first point after, and join the two with a straight line.

# %%
gap = far - frr  # falls from +1 to -1
after = np.argmax(gap <= 0)
before = after - 1
share = gap[before] / (gap[before] - gap[after])
eer_by_hand = 100 * (frr[before] + share * (frr[after] - frr[before]))

eer, eer_threshold = verify.eer(scores, is_target)
print(
    f"by hand {eer_by_hand:.2f} %, package {eer:.2f} %, at threshold {eer_threshold:.3f}"
)

# %% jupyter={"source_hidden": true} tags=["remove-cell"]
assert np.isclose(eer_by_hand, eer)

# %% [markdown]
# The two agree. This is the **equal error rate**, as this book defines it everywhere. It needs no
# threshold from you, which makes it handy for comparing encoders.
#
# <details><summary>Why does another tool give a slightly different EER?</summary>
#
# Some tools take the point nearest to the crossing and average its two rates. Some take the larger
# rate. Some first replace the curve by its convex hull, which can only lower the result
# ([Brümmer and de Villiers, 2013](../book/references.md#measuring)). With many trials these nearly
# agree. With few they do not, so say which one you used.
#
# </details>
#
# ## How do we see every threshold at once?
#
# > **In short:** A DET curve plots FRR against FAR. Closer to the lower left is better.
#
# The **detection error trade-off (DET)** curve drops the threshold axis and keeps the two rates
# ([Martin et al., 1997](../book/references.md#measuring)). Our `far` and `frr` arrays already are that
# curve. For comparison, we add an imaginary system whose scores are two perfect bell curves.

# %% mystnb={"image": {"alt": "Two systems' DET curves, on ordinary and on probit axes. On probit axes the bell-curve system is a straight line."}}
print(
    "same as the package:", np.allclose((far, frr), verify.det_curve(scores, is_target))
)

bell_is_target = np.arange(40_000) % 2 == 0
bell_scores = np.random.default_rng(0).normal(loc=3.3 * bell_is_target)
systems = {
    "Handcrafted": (scores, is_target),
    "Two bell curves": (bell_scores, bell_is_target),
}
plots.det_curves(systems, linear=True)

# %% jupyter={"source_hidden": true} tags=["remove-cell"]
assert np.allclose((far, frr), verify.det_curve(scores, is_target))

# %% [markdown]
# Each point of a curve is one threshold, and the dotted diagonal crosses it at the EER. On ordinary
# axes, the useful part is squeezed into a corner. **Probit axes** stretch that corner. A rate $p$ is
# drawn at the point below which a share $p$ of a bell curve lies.

# %%
for rate in (0.5, 0.2, 0.05, 0.01, 0.001):
    print(f"{rate:6.1%} is drawn at {norm.ppf(rate):5.2f}")

# %% [markdown]
# Small rates get much more room. And scores that follow bell curves give a straight line, as the
# dashed system shows.
#
# ## What if one error costs more?
#
# > **In short:** Weigh each error by its price and by how often it can happen. minDCF is the lowest
# > such cost over all thresholds.
#
# Few real systems want equal errors. Three numbers describe an application:
#
# - the **prior** $P_\text{tar}$: the share of attempts that come from the true speaker
# - $C_\text{miss}$: the price of one false reject, also called a *miss*
# - $C_\text{fa}$: the price of one false accept
#
# The **detection cost function (DCF)** is the average price of an attempt:
#
# $$\text{DCF} = C_\text{miss} \, P_\text{tar} \, \text{FRR} + C_\text{fa} \, (1 - P_\text{tar}) \, \text{FAR}$$
#
# We divide it by the cost of ignoring the voice, that is, of the cheaper of "always accept" and
# "always reject". So a cost of 1 means that the system adds nothing.


# %%
def cost(p_tar, c_miss=1, c_fa=1):
    reject_all, accept_all = c_miss * p_tar, c_fa * (1 - p_tar)
    return (reject_all * frr + accept_all * far) / min(reject_all, accept_all)


print(
    f"minDCF by hand {cost(0.05).min():.3f}, package {verify.min_dcf(scores, is_target):.3f}"
)

# %% jupyter={"source_hidden": true} tags=["remove-cell"]
assert np.isclose(cost(0.05).min(), verify.min_dcf(scores, is_target))

# %% [markdown]
# The lowest cost is the **minDCF**. This book uses $P_\text{tar} = 0.05$ and equal prices. Other work
# uses 0.01 or does not divide, so compare two minDCFs only when their settings match.
#
# Now imagine two customers. At a bank, most callers are honest, but one thief is very expensive. At
# home, a voice assistant that ignores its owner is worse than one that plays a guest's song.

# %%
uses = {"Bank": {"p_tar": 0.99, "c_fa": 2000}, "Assistant": {"p_tar": 0.9, "c_fa": 1}}
rows = {}
for name, prices in uses.items():
    best = cost(**prices).argmin()
    rows[name] = [
        thresholds[best],
        100 * far[best],
        100 * frr[best],
        cost(**prices)[best],
    ]

points = pd.DataFrame(rows, index=["threshold", "FAR (%)", "FRR (%)", "minDCF"]).T
points.round(2)

# %% jupyter={"source_hidden": true} tags=["remove-cell"]
assert (
    points.loc["Bank", "threshold"]
    > eer_threshold
    > points.loc["Assistant", "threshold"]
)
assert points.loc["Bank", "FRR (%)"] > 25

# %% [markdown]
# One system has two very different **operating points**, and neither is the EER. The bank sets a high
# threshold and turns many honest callers away. The assistant sets a low one. In the explorer above,
# move **Target prior** and press **Go to minDCF** to see the best point slide.
#
# Note that minDCF picks its threshold after seeing the answers. In real use you must fix the threshold
# first, on other speakers, and the cost is usually higher.
#
# ## How much can a small test tell us?
#
# > **In short:** With a few dozen target trials, the EER moves by several points by luck alone.
#
# We keep the system and the non-target trials, and draw only 30 of the target trials. Then we do it
# again, many times.

# %%
rng = np.random.default_rng(0)
small_eers = []
for _ in range(500):
    kept = np.append(
        rng.choice(np.flatnonzero(is_target), 30), np.flatnonzero(~is_target)
    )
    small_eers.append(verify.eer(scores[kept], is_target[kept])[0])

low, high = np.percentile(small_eers, [2.5, 97.5])
print(f"one target trial moves the FRR by {100 / 30:.1f} points")
print(f"95 % of the small tests give an EER from {low:.1f} to {high:.1f} %")

# %% jupyter={"source_hidden": true} tags=["remove-cell"]
assert high - low > 6

# %% [markdown]
# It is the same system every time. Two papers could report the two ends of that range, and one would
# claim a large improvement. Even our whole test is small:

# %%
percent, low, high = verify.eer_ci(scores, is_target, groups=trials["enroll_speaker"])
print(
    f"{is_target.sum()} target trials: EER {percent:.1f} %, 95 % interval {low:.1f} to {high:.1f} %"
)

# %% [markdown]
# An interval made this way holds the true EER in about 95 of 100 experiments. From now on, our EERs
# come with one. Chapter 07 shows how it is made.
#
# ## Summary
#
# - FAR and FRR depend on the threshold. The EER is where they meet.
# - A DET curve shows all thresholds, on axes that stretch small rates.
# - minDCF weighs the errors for one application. State its prior and prices.
# - Count your target trials, and report an interval.

# %% [markdown] tags=["generated"]
# ## Check yourself

# %% jupyter={"source_hidden": true} tags=["generated", "remove-input"]
from samevoice.widgets import Quiz

Quiz("04")

# %% [markdown] tags=["generated"]
# ## Exercises
#
# Do these in <a href="exercises/04_eer_det_mindcf.ipynb">the exercise sheet</a>, which checks your answers.
#
# <details><summary>The sheet's set-up</summary>
#
# ```python
# import numpy as np
# from scipy.signal import lfilter
#
# from samevoice import verify
# from samevoice.exercises import check
#
# is_target = np.arange(200) % 2 == 0
# scores = np.random.default_rng(0).normal(2.0 * is_target)
# ```
#
# </details>
#
# ### 04.1 · What can change an EER?
#
# *Predict, then run · easy*
#
# For each change to the scores, say whether the EER is the `"same"`, `"higher"` or `"lower"`.
#
# ```python
# new_eer = {
#     "100 * scores + 7": ...,
#     "every non-target trial twice": ...,
#     "-scores": ...,
# }
# ```
#
# <details><summary>Then run</summary>
#
# ```python
# twice = np.r_[np.arange(200), np.flatnonzero(~is_target)]
# changed = {
#     "100 * scores + 7": (100 * scores + 7, is_target),
#     "every non-target trial twice": (scores[twice], is_target[twice]),
#     "-scores": (-scores, is_target),
# }
# before, words = verify.eer(scores, is_target)[0], ["same", "higher", "lower"]
# moves = {name: verify.eer(*trials)[0] - before for name, trials in changed.items()}
# observed = {name: words[int(np.sign(round(move, 6)))] for name, move in moves.items()}
# observed
# ```
#
# </details>
#
# <details><summary>Hint</summary>
#
# The EER depends only on the order of the scores, and on shares, not counts.
#
# </details>
#
# <details><summary>Solution</summary>
#
# ```python
# new_eer = {
#     "100 * scores + 7": "same",
#     "every non-target trial twice": "same",
#     "-scores": "higher",
# }
# ```
#
# Scaling moves the threshold and nothing else. FAR is a share of the non-targets, so doubling them all changes nothing. Flipping the scores turns an EER of $x$ into $100 - x$.
#
# </details>
#
# ### 04.2 · An EER that never moves
#
# *Find the bug · medium*
#
# This function should return the mean of FAR and FRR where they are closest. It returns the same number for every system. Why?
#
# ```python
# def my_eer(scores, is_target):
#     """Scores and boolean labels -> percent."""
#     smallest_gap, result = 0.0, 0.0
#     for threshold in np.unique(scores):
#         far = np.mean(scores[~is_target] >= threshold)
#         frr = np.mean(scores[is_target] < threshold)
#         if abs(far - frr) < smallest_gap:
#             smallest_gap, result = abs(far - frr), 100 * (far + frr) / 2
#     return result
# ```
#
# <details><summary>Hint</summary>
#
# Can the `if` ever be true?
#
# </details>
#
# <details><summary>Solution</summary>
#
# ```python
# def my_eer(scores, is_target):
#     """Scores and boolean labels -> percent."""
#     smallest_gap, result = np.inf, 0.0
#     for threshold in np.unique(scores):
#         far = np.mean(scores[~is_target] >= threshold)
#         frr = np.mean(scores[is_target] < threshold)
#         if abs(far - frr) < smallest_gap:
#             smallest_gap, result = abs(far - frr), 100 * (far + frr) / 2
#     return result
# ```
#
# No gap is below 0, so the starting result was never replaced, and every system looked perfect. A search for a minimum must start at infinity. Test a metric on a system that you know is bad.
#
# </details>
#
# ### 04.3 · A minDCF that breaks on ties
#
# *Find the bug · medium*
#
# Give this function four equal scores, and its answer depends on the order of the rows. It may even call the system perfect. Mend it. The prices are equal, and `p_tar` is below 0.5.
#
# ```python
# def my_min_dcf(scores, is_target, p_tar):
#     """Scores, boolean labels and a prior -> the lowest normalized cost."""
#     order = np.argsort(scores, kind="stable")
#     frr = np.r_[0, np.cumsum(is_target[order])] / is_target.sum()
#     far = 1 - np.r_[0, np.cumsum(~is_target[order])] / (~is_target).sum()
#     costs = (p_tar * frr + (1 - p_tar) * far) / p_tar
#     return costs.min()
# ```
#
# <details><summary>Hint</summary>
#
# It tries a cut after every row. Can a threshold pass between two equal scores?
#
# </details>
#
# <details><summary>Solution</summary>
#
# ```python
# def my_min_dcf(scores, is_target, p_tar):
#     """Scores, boolean labels and a prior -> the lowest normalized cost."""
#     order = np.argsort(scores, kind="stable")
#     frr = np.r_[0, np.cumsum(is_target[order])] / is_target.sum()
#     far = 1 - np.r_[0, np.cumsum(~is_target[order])] / (~is_target).sum()
#     costs = (p_tar * frr + (1 - p_tar) * far) / p_tar
#     return costs[np.r_[True, np.diff(scores[order]) > 0, True]].min()
# ```
#
# A threshold accepts equal scores together. So the only real cuts lie between two different scores, and at the two ends.
#
# </details>
#
# ### 04.4 · Speakers from nothing
#
# *Implement · hard*
#
# Make one second of a vowel at 16 kHz. Start with a click `f0` times a second, and pass it through one resonance for each formant. A resonance at $f$ Hz is `lfilter([1], [1, -2 * r * cos(2 * pi * f / 16_000), r**2], wave)`, with $r = 0.98$.
#
# The check invents ten speakers with different pitch and formants. It has each say the vowel six times, a little differently, and reports the `handcrafted` EER of 100 pairs: 50 targets and 50 non-targets.
#
# ```python
# def synthesize(f0, formants):
#     """A pitch and a list of formants, all in Hz -> a wave of shape (16_000,)."""
#     raise NotImplementedError
# ```
#
# <details><summary>Hint</summary>
#
# The clicks are `16_000 / f0` samples apart. Feed the output of each resonance into the next.
#
# </details>
#
# <details><summary>Solution</summary>
#
# ```python
# def synthesize(f0, formants):
#     """A pitch and a list of formants, all in Hz -> a wave of shape (16_000,)."""
#     wave, r = np.zeros(16_000), 0.98
#     wave[np.arange(0, 15_999, 16_000 / f0).astype(int)] = 1
#     for formant in formants:
#         angle = 2 * np.pi * formant / 16_000
#         wave = lfilter([1], [1, -2 * r * np.cos(angle), r**2], wave)
#     return wave / np.abs(wave).max()
# ```
#
# The clicks are the vocal folds, and the resonances are the mouth. With 50 target pairs, one error moves the FRR by two points, so do not read much into the last digit.
#
# </details>
