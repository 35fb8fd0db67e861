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
# # 09 · The attacker
#
# **The voice sounds different. Is the person hidden?** After this chapter you can attack an anonymizer in three
# ways, read a privacy leaderboard, and say how it could still be too kind. It takes about 50 minutes.
#
# Choose the system `mcadams`. Then step through the three attackers, and watch the hills move apart.

# %% jupyter={"source_hidden": true} tags=["hide-input"]
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from samevoice import anonymizers, book, plots, privacy, verify, widgets
from samevoice.encoders import load_encoder
from samevoice.privacy.ranking import strongest_scores

study = privacy.Study(book.data_folder())
attacks = privacy.attack_table(study)
widgets.AttackExplorer(study, attacks)

# %% [markdown]
# The anonymized trial clips are the same in all three views. Only the attacker changes.
#
# ## How do we read an EER backwards?
#
# > **In short:** The attacker's error is the speaker's protection. An EER near 50 % means that this attacker
# > failed, and no more than that.
#
# | Attacker's EER | What it means |
# |---|---|
# | Near 0 % | The speakers are exposed |
# | Near 50 % | This attacker is guessing. A better one may not be. |
# | Clearly above 50 % | A leak too: the attacker only has to flip the scores |
#
# So a weak verifier makes any anonymizer look good. This is the main way in which privacy tests go wrong. One study
# found published protection overstated by up to 74 % of its value
# ([Panariello et al., 2025](../book/references.md#privacy)).
#
# ## What does the attacker know?
#
# > **In short:** Assume that they have your anonymizer. They lack only your secret random draws.
#
# The attacker holds a few named clips of each suspect, and the anonymized clips that you published.
#
# | Attacker | Enrols on | Encoder |
# |---|---|---|
# | **Ignorant** | The named clips, as they are | Off the shelf |
# | **Lazy** | The named clips, put through the same anonymizer | Off the shelf |
# | **Semi-informed** | The same as the lazy one | Trained further on anonymized speech of other people |
#
# Let us try the first two, live, on the 16 TIMIT speakers. The anonymizer is McAdams with α fixed at 0.6.

# %%
utts, trials = verify.build_trials(book.timit())
trials = trials.query("same_gender")
waves, encoder = book.waves(utts), load_encoder("ecapa-small")

original = dict(zip(utts["utt_id"], encoder.embed(waves), strict=True))
disguised = [anonymizers.mcadams(wave, alpha=0.6) for wave in waves]
hidden = dict(zip(utts["utt_id"], encoder.embed(disguised), strict=True))

# %% [markdown]
# Each attack is now one call. The last two arguments are the embeddings of the trial clips and of the enrolment.

# %%
live = {
    "No anonymization": verify.score_trials(trials, utts, original, original),
    "Ignorant attacker": verify.score_trials(trials, utts, hidden, original),
    "Lazy attacker": verify.score_trials(trials, utts, hidden, hidden),
}
truth = trials["label"], trials["enroll_speaker"]
plots.intervals({name: verify.eer_ci(scores, *truth) for name, scores in live.items()})

# %% jupyter={"source_hidden": true} tags=["remove-cell"]
assert (
    verify.eer_difference_ci(live["Ignorant attacker"], live["Lazy attacker"], *truth)[
        1
    ]
    > 0
)
assert verify.eer(live["Ignorant attacker"], truth[0])[0] > 25

# %% [markdown]
# Here a *long* way to the right is good for the speakers. This system fools the ignorant attacker and fails the very
# next one, who trained nothing. When both clips wear the same disguise, they can be compared again. That is why the
# package draws a new α for every clip.
#
# ## How do the seven systems do?
#
# > **In short:** Judge each system by its strongest attacker. Training on anonymized speech undoes much of the
# > protection.
#
# The full test uses chapter 07's 40 speakers. The first two attackers try every offline encoder. The third fine-tunes
# `ecapa-small` on an hour of other people's speech, put through the system under attack. It also tries that network
# joined to GE2E, and a learned way of scoring, PLDA, which chapter 10 explains. `python recipes/leaderboard.py` made the embeddings ahead of time.
# We score them here. This is one system's part of the table:

# %%
own = attacks.query("system == 'mcadams'")
own[["attacker", "encoder", "eer", "ci_low", "ci_high", "min_dcf", "top1"]].round(
    2
).set_index("attacker")

# %% [markdown]
# `top1` is **top-1 re-identification**: the percentage of clips for which the true speaker scores highest of all 40.
# Guessing gives one in 40. The leaderboard keeps, for each attacker, the encoder that comes farthest from 50 %.

# %%
board = privacy.leaderboard(study, attacks)
saved = Path(tempfile.mkdtemp(), "leaderboard.csv")  # change this to keep the file
privacy.write_leaderboard(saved, board)

numbers = board.select_dtypes("number").columns
agrees = np.allclose(
    pd.read_csv(saved)[numbers], book.table("leaderboard")[numbers], atol=0.02
)
print("same as the shipped data/meta/leaderboard.csv:", agrees)
privacy.readable(board, intervals=False)

# %% jupyter={"source_hidden": true} tags=["remove-cell"]
assert agrees and board.notna().all().all()
by_system = board.set_index("system")

# %% [markdown]
# The first four columns are EERs in percent. **Worst case** is the headline: the attack that came
# farthest from 50 %. The figure shows the same numbers with their intervals.

# %%
plots.attack_bars(board)

# %% jupyter={"source_hidden": true} tags=["remove-cell"]
assert (
    by_system.loc["mcadams", "eer_semi_informed_ci_high"]
    < by_system.loc["mcadams", "eer_ignorant"]
)
assert by_system["eer_worst"].idxmax() == "asr_tts"
converted = by_system.filter(like="knnvc", axis=0)
assert (converted["eer_semi_informed"] < converted["eer_ignorant"]).all()

# %% [markdown]
# A long bar is good for the speakers, and the dotted line is guessing. Read each system by its *shortest* bar. McAdams
# looks useful until the attacker trains. The conversion systems shrink too. Only `asr_tts`, which passes on nothing but
# the words, stays near the line.

# %%
worst_scores = strongest_scores(study, attacks)
plots.det_curves(
    {name: (scores, study.is_target) for name, scores in worst_scores.items()}, top=80
)

# %% [markdown]
# Each curve is a system under its strongest attack. Toward the upper right is more private. An attacker does not have to
# work at the EER. At the left edge they make almost no false accusations, and wherever a curve is below the top there,
# they still find some of the speakers.
#
# ## Which differences are real?
#
# > **In short:** Use paired intervals, as for encoders. Several of the conversion systems cannot be told apart.


# %%
def semi_informed(system):
    return study.scores(system, "semi_informed", "ecapa-small+plda")


baseline = semi_informed("knnvc_same_language")
differences = {
    system: verify.eer_difference_ci(
        semi_informed(system), baseline, study.is_target, study.groups
    )
    for system in anonymizers.SYSTEMS
    if system != "knnvc_same_language"
}
plots.intervals(differences, "EER minus that of knnvc_same_language (points)")

# %% jupyter={"source_hidden": true} tags=["remove-cell"]
assert differences["mcadams"][2] < 0 < differences["asr_tts"][1]
assert any(low < 0 < high for _, low, high in differences.values())

# %% [markdown]
# To the right of zero is more private than plain kNN-VC, under the semi-informed attacker. Where a bar crosses zero, this
# test cannot rank the two. The bars cover the choice of speakers only. Each attacker was trained once, and another seed
# would move them further.
#
# ## Did the targets fall, or did the impostors rise?
#
# > **In short:** Against the ignorant attacker you stop sounding like yourself. Against the lazy one, everybody starts
# > to sound alike.
#
# We hold the encoder fixed, so that all the scores share one scale.

# %%
means = {}
for system in [
    "original",
    "mcadams",
    "knnvc_same_language",
    "pseudo_speaker",
    "asr_tts",
]:
    for attacker in ["ignorant", "lazy"][: 1 if system == "original" else 2]:
        scores = study.scores(system, attacker, "ge2e")
        means[f"{system}, {attacker}"] = (
            scores[study.is_target].mean(),
            scores[~study.is_target].mean(),
        )

means = pd.DataFrame(means, index=["target", "nontarget"]).T
plots.score_shifts(means)

# %% jupyter={"source_hidden": true} tags=["remove-cell"]
before = means.iloc[0]
assert (
    means.filter(like="ignorant", axis=0)["target"][1:] < before["target"] - 0.1
).all()
assert (
    means.filter(like="lazy", axis=0)["nontarget"] > before["nontarget"] + 0.05
).all()

# %% [markdown]
# The gap between the two marks is what the attacker works with. In the ignorant rows, the orange mark has moved left. In
# the lazy rows, the grey mark has moved right, because all the clips share the anonymizer's own sound. That shared sound
# is exactly what the semi-informed attacker learns to ignore.
#
# ## Do the shortcuts survive?
#
# > **In short:** Anonymized speech can still give away gender, and anything else that the system keeps.
#
# The leaderboard counts same-gender trials only. Here we add the other trials, and also split the speakers by whether
# their clips share one chapter.

# %%
_, every_trial = verify.build_trials(study.utts)
one_chapter = every_trial["enroll_speaker"].map(
    study.utts.groupby("speaker")["chapter"].nunique() == 1
)
hard = every_trial["same_gender"]
parts = {
    "same gender": hard,
    "all trials": slice(None),
    "other chapter": hard & ~one_chapter,
    "same chapter": hard & one_chapter,
}

shortcuts = {}
for system in study.systems:
    scores = verify.score_trials(
        every_trial,
        study.utts,
        *study.embeddings(system, "semi_informed", "ecapa-small"),
    )
    shortcuts[system] = {
        name: verify.eer(scores[rows], every_trial["label"][rows])[0]
        for name, rows in parts.items()
    }
shortcuts = pd.DataFrame(shortcuts).T
shortcuts.round(1)

# %% jupyter={"source_hidden": true} tags=["remove-cell"]
gain = shortcuts["same gender"] - shortcuts["all trials"]
assert gain["knnvc_same_language_same_gender"] > max(3, gain["knnvc_same_language"])
assert gain["pseudo_speaker"] > 3

# %% [markdown]
# These are EERs in percent for the fine-tuned `ecapa-small` with a plain cosine, so they are a little higher
# than the leaderboard's. The two systems that keep the speaker's gender on purpose lose the most when all
# trials count: they rule out half of the suspects for free, and a same-gender test never shows it. The last two columns are
# different speakers, as in chapter 07, and the last is a small group, so read them only as a hint.
#
# An average also hides people. This is each system's most exposed speaker, and how often that person was named first:

# %%
by_system = board.set_index("system")
exposure = by_system[["top1", "most_exposed_speaker", "most_exposed_top1"]].round(1)
exposure.set_axis(["everyone (%)", "most exposed", "that person (%)"], axis=1)

# %% jupyter={"source_hidden": true} tags=["remove-cell"]
assert (by_system["most_exposed_top1"].drop("asr_tts") >= 50).all()

# %% [markdown]
# Under most systems, somebody is named in half of their clips or more. An EER is no promise to any one person.
#
# ## What does privacy cost?
#
# > **In short:** Words. Silence would be perfectly private, so always report what is left.
#
# **Utility** is how useful the speech still is. We measure the **word error rate (WER)** of Whisper
# ([Radford et al., 2023](../book/references.md#privacy)), a recognizer that none of the systems is built on.

# %%
plots.privacy_against_wer(board)

# %% jupyter={"source_hidden": true} tags=["remove-cell"]
assert by_system["wer"].drop("asr_tts").idxmin() == "original"
assert (
    by_system.loc["asr_tts", "pitch_correlation"]
    < 0.5
    < by_system.loc["pseudo_speaker", "pitch_correlation"]
)

# %% [markdown]
# The best place is the upper left. `asr_tts` seems to win, but WER sees only words. Its pitch correlation in the table is
# low: the melody, and with it the emphasis and feeling, is gone. Which system is best depends on what the speech is for.
#
# ## Is our attacker strong enough?
#
# > **In short:** No attacker is the last one. Ours is weaker than the published ones, so our figures are upper bounds on
# > privacy.
#
# The VoicePrivacy 2024 challenge ([Tomashenko et al., 2024](../book/references.md#privacy)) tests on the same corpus, with
# other clips and another recognizer. We copy [its published figures](../book/references.md#published-figures) beside ours.

# %% jupyter={"source_hidden": true} tags=["hide-input"]
published = pd.DataFrame(
    [
        ("original", "original", 4.6, 1.8),
        ("McAdams (B2)", "mcadams", 4.5, 10.0),
        ("ASR-TTS with prosody (B3)", "asr_tts", 27.1, 4.4),
        ("Quantized ASR features (B5)", "private_knnvc", 34.3, 4.4),
    ],
    columns=["their system", "our nearest", "their EER", "their WER"],
)
ours = by_system.loc[published["our nearest"], ["eer_semi_informed", "wer"]].to_numpy()
published[["our EER", "our WER"]] = ours.round(1)
published.set_index("their system")

# %% jupyter={"source_hidden": true} tags=["remove-cell"]
assert by_system.loc["mcadams", "eer_semi_informed"] > 4.5

# %% [markdown]
# Only the first two rows compare like with like. On McAdams, their attacker gets further than ours. It is a full-size
# network, trained on hundreds of hours of anonymized speech from about 900 speakers. Ours is small, and sees one hour. Expect
# the same gap for the other systems, or a larger one.
#
# None of our attackers reads the words, links several anonymized clips together, or tries to undo the disguise. A real one
# may do all three.
#
# ## Summary
#
# - Privacy is measured against an attacker. Say which, and report the worst case.
# - An attacker who trains on your anonymizer's output is the least that you should assume.
# - Report utility, the most exposed speaker, and what the system keeps on purpose.
# - A high EER is an upper bound on privacy, never a proof.
#
# ## Exercises
#
# 1. Repeat the live attack with a new α for each clip: `anonymizers.anonymize(system, wave, seed=n)`. Which attacker loses?
# 2. An anonymizer always picks the pool voice that is *farthest* from the speaker. The ignorant attacker's EER is 70 %.
#    How private is it?
# 3. `pseudo_speaker` gives each person one fixed voice. What can an attacker do with two of its clips, and no named clip at all?
#
# <details><summary>Answers</summary>
#
# 1. The lazy one: its enrolment no longer wears the same disguise as the trial.
# 2. No more than 30 %. Flipping the scores turns 70 into 30. "Unlike me" is information about me.
# 3. Tell whether they might be the same person. That keeps a conversation easy to follow, and it lets an attacker collect all
#    of one person's speech.
#
# </details>
