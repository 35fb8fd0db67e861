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
# # 05 · A tiny CNN
#
# **Can a network learn a better embedding than the one we built by hand?** After this chapter you can
# train a speaker network, tell memorizing from learning, and explain what a margin does. It takes
# about 35 minutes, and the training itself takes seconds.
#
# The network will learn from random pieces of spectrogram, like the one in this clip.

# %% jupyter={"source_hidden": true} tags=["hide-input"] mystnb={"image": {"alt": "A waveform of 1.5 seconds above its log-mel spectrogram."}}
import numpy as np
import pandas as pd
import torch
from torch import nn

from samevoice import book, plots, verify
from samevoice.encoders import load_encoder
from samevoice.training import classroom

clips = book.timit()
clips["wave"] = book.waves(clips)
plots.show_clip(clips["wave"][0][8000:32000], "One training example: 1.5 seconds")

# %% [markdown]
# Time runs to the right and frequency upward. The only other thing the network is told is who spoke.
#
# ## What will we train on, and test on?
#
# > **In short:** Keep back both new sentences and new speakers. They answer different questions.

# %%
clips["frames"] = [classroom.spectrogram(wave) for wave in clips["wave"]]
clips["part"] = classroom.assign_parts(clips)
parts = dict(list(clips.groupby("part")))
clips.groupby("part").agg(
    speakers=("speaker", "nunique"), clips=("utt_id", "size")
).drop("unused")

# %% [markdown]
# We train on five sentences from each probe speaker. Their other five are **unseen sentences**: known
# voices, new words. The **unseen speakers** give five sentences each as well, so the two tests have the
# same size. `frames` is the log-mel spectrogram minus its mean, so loudness is gone.
#
# ## How does a network make an embedding?
#
# > **In short:** Convolutions describe each moment, a mean removes time, and a narrow layer gives the
# > vector.
#
# A **convolution** slides a small window along time and computes the same weighted sums at each place.
# A network built from them is a **convolutional neural network (CNN)**. Each of our three blocks looks
# at five neighbouring frames and gives 96 numbers, called **channels**.


# %%
def block(inputs):
    return nn.Sequential(
        nn.Conv1d(inputs, 96, kernel_size=5), nn.BatchNorm1d(96), nn.ReLU()
    )


class TinyCnn(nn.Module):
    def __init__(self):
        super().__init__()
        self.blocks = nn.Sequential(block(80), block(96), block(96))
        self.project = nn.Linear(96, 64)

    def forward(self, x):  # (batch, frames, bands)
        described = self.blocks(x.transpose(1, 2))  # (batch, channels, frames)
        return self.project(described.mean(dim=2))  # (batch, 64)


# %% [markdown]
# `BatchNorm1d` z-scores each channel, and `ReLU` sets negative values to zero. The rest is chapter 02's
# plan: describe each frame, then average. The difference is that the description is now learned. The
# last layer is a **bottleneck** of 64 numbers, and it is our embedding.
#
# ## How does it learn?
#
# > **In short:** We make it name the training speakers, then throw the naming layer away.
#
# A **head** on top of the embedding gives one number per training speaker. **Softmax** turns these into
# probabilities, and the **loss** is large when the true speaker's probability is small.

# %%
torch.manual_seed(0)
network, head = TinyCnn(), nn.Linear(64, 8)
optimizer = torch.optim.Adam([*network.parameters(), *head.parameters()], lr=1e-3)

frames = list(parts["training"]["frames"])
speakers = torch.tensor(pd.factorize(parts["training"]["speaker"])[0])
print(f"{sum(weight.numel() for weight in network.parameters()):,} weights to learn")

# %% [markdown]
# That is a lot of weights for two minutes of speech. Each step takes 32 random **crops** of 1.5 s, and
# moves every weight a little to lower the loss. Crops have one length, so they stack into a batch, and
# they show the network a slightly different example each time.

# %% mystnb={"image": {"alt": "The training loss falls from about two to almost zero within 200 steps."}}
losses = []
for _ in range(200):
    chosen = torch.randint(len(frames), (32,))
    crops = torch.stack([classroom.random_crop(frames[index]) for index in chosen])
    loss = nn.functional.cross_entropy(head(network(crops)), speakers[chosen])
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
    losses.append(loss.item())

plots.lines({"Training loss": losses}, "Step", "Loss")

# %% jupyter={"source_hidden": true} tags=["remove-cell"]
assert abs(losses[0] - np.log(8)) < 0.3 and np.mean(losses[-20:]) < 0.05
assert 90 < parts["training"]["duration"].sum() < 150

# %% [markdown]
# The loss starts near $\ln 8$, which is guessing among eight, and falls almost to zero. The network can
# name its training speakers. We do not need the head any more.
#
# ## Did it learn voices, or only these voices?
#
# > **In short:** Mostly these voices. It is excellent on people it knows and much worse on new ones.
#
# We score every same-gender pair of clips in each test, beside the handcrafted vector.

# %% mystnb={"image": {"alt": "Four EERs with intervals. The CNN is near zero on unseen sentences, and no better than the handcrafted vector on unseen speakers."}}
network.eval()
handcrafted, pairs, results = load_encoder("handcrafted"), {}, {}
for test in ("unseen sentences", "unseen speakers"):
    part = parts[test]
    vectors = {"CNN": classroom.embed(network, part["frames"])}
    vectors["handcrafted"] = handcrafted.embed(part["wave"])
    for name, rows in vectors.items():
        pairs[name, test] = scored = verify.all_pairs(part, rows).query("same_gender")
        truth = scored["label"], scored["enroll_speaker"]
        results[f"{name}, {test}"] = verify.eer_ci(scored["score"], *truth)

plots.intervals(results)

# %% jupyter={"source_hidden": true} tags=["remove-cell"]
assert results["CNN, unseen speakers"][0] > results["CNN, unseen sentences"][0] + 5
assert results["CNN, unseen sentences"][0] < 4
cnn, by_hand = results["CNN, unseen speakers"], results["handcrafted, unseen speakers"]
assert by_hand[1] < cnn[0] < by_hand[2]

# %% [markdown]
# Each dot is an EER and each bar is its interval. With eight speakers the bars are long, even for a
# test with no errors. Here the CNN makes almost no errors on new sentences and many on new speakers,
# and below we will see that gap in every run. On new speakers, this test cannot tell the CNN from the
# vector that we made with no training.
#
# Doing well on the training material and badly on new material is called **overfitting**. A verifier is
# nearly always used on people that it never trained on, so only the second test counts.
#
# ## Why do so many cosines sit near 1?
#
# > **In short:** Eight speakers teach the network only a few directions. New voices must share them.

# %% mystnb={"image": {"alt": "The CNN's score histograms. They are far apart for known voices, and overlap near one for new voices."}}
plots.histograms(
    {
        f"CNN, {test}": (pairs["CNN", test]["score"], pairs["CNN", test]["label"])
        for test in ("unseen sentences", "unseen speakers")
    }
)


# %% jupyter={"source_hidden": true} tags=["remove-cell"]
def top_impostors(test):
    return pairs["CNN", test].query("label == 'nontarget'")["score"].quantile(0.9)


assert top_impostors("unseen speakers") > max(
    0.7, top_impostors("unseen sentences") + 0.15
)

# %% [markdown]
# For known voices, the two hills are far apart. For new voices, many *different* people also score close
# to 1. To see why, count how many directions the embeddings really use.

# %% mystnb={"image": {"alt": "The share of variance along each direction of the embeddings. The first few directions hold nearly all of it."}}
vectors = classroom.embed(network, clips.query("group == 'unseen'")["frames"])
spread = np.linalg.svd(vectors - vectors.mean(axis=0), compute_uv=False) ** 2
plots.bars(
    100 * spread[:20] / spread.sum(),
    "Direction, largest first",
    "Share of variance (%)",
)
print(
    f"the first 7 of 64 directions hold {spread[:7].sum() / spread.sum():.0%} of the variance"
)

# %% jupyter={"source_hidden": true} tags=["remove-cell"]
assert spread[:7].sum() / spread.sum() > 0.9

# %% [markdown]
# Each bar is one direction in the 64-dimensional space. Seven directions are enough to separate eight
# people, and the network had no reason to use more. It describes a new voice as a blend of the eight it
# knows. Two strangers who resemble the same training speaker land in the same place.
#
# ## Does a margin help?
#
# > **In short:** A margin trains the angle that we score. With only eight speakers, we cannot show that
# > it helps.
#
# Softmax is content once the right speaker wins, and it can win by making vectors longer. But we score
# by angle. **Additive angular margin softmax (AAM-softmax)** ([Deng et al., 2019](../book/references.md#encoders))
# uses only the angle $\theta$ between an embedding and each speaker's learned centre. It also adds a
# handicap, the **margin** $m$, to the true speaker's angle:
#
# $$\text{true speaker: } s \cos(\theta + m) \qquad \text{every other speaker: } s \cos\theta$$


# %%
def aam_loss(embeddings, centres, speakers, margin=0.2, scale=30):
    cosines = nn.functional.normalize(embeddings) @ nn.functional.normalize(centres).T
    is_true = nn.functional.one_hot(speakers, len(centres))
    return nn.functional.cross_entropy(
        scale * torch.cos(cosines.acos() + margin * is_true), speakers
    )


from samevoice.networks.losses import AAMSoftmax

aam, examples = AAMSoftmax(size=64, n_speakers=8), torch.randn(len(speakers), 64)
print(
    f"by hand {aam_loss(examples, aam.centres, speakers):.4f}, package {aam(examples, speakers):.4f}"
)

# %% jupyter={"source_hidden": true} tags=["remove-cell"]
assert torch.isclose(
    aam_loss(examples, aam.centres, speakers), aam(examples, speakers), atol=1e-3
)

# %% [markdown]
# They agree. The scale $s$ stretches the cosines so that softmax can become confident. The package's
# `train_tiny` is our loop from above, with a choice of head.

# %%
with_margin = classroom.train_tiny(
    frames, parts["training"]["speaker"], margin=0.2, seed=0
)
part = parts["unseen speakers"]
scored = verify.all_pairs(part, classroom.embed(with_margin, part["frames"])).query(
    "same_gender"
)
print(f"softmax:     EER {results['CNN, unseen speakers'][0]:.1f} %")
print(f"AAM-softmax: EER {verify.eer(scored['score'], scored['label'])[0]:.1f} %")

# %% [markdown]
# Do not pick a winner yet. Training starts from random weights and uses random crops, all set by one
# number, the **seed**. We trained each loss from ten seeds ahead of time, with
# `python recipes/tiny_cnn_seeds.py`.

# %% mystnb={"image": {"alt": "EERs of ten seeds for each loss and test. Unseen speakers are worse in every run, and the two losses overlap."}}
runs = book.table("tiny_cnn_seeds")
runs["run"] = runs["loss"] + ", " + runs["test"]
plots.dots(runs.sort_values("test"), by="run", value="eer", label="EER (%)")

# %% jupyter={"source_hidden": true} tags=["remove-cell"]
new_voices = runs.query("test == 'unseen speakers'").groupby("loss")["eer"]
assert np.ptp(new_voices.mean()) < (new_voices.max() - new_voices.min()).min()
assert runs.query("test == 'unseen sentences'")["eer"].max() < new_voices.min().min()

# %% [markdown]
# Each dot is one training run, and the stroke is their mean. On unseen speakers, the seeds of one loss
# differ by more than the two losses do. One run of each could have told either story.
#
# The gap between the two *tests* is there for every seed. What this network lacks is not a better loss
# but more voices. The next chapter has them.
#
# ## Summary
#
# - Train a classifier of speakers, drop its head, and keep the bottleneck.
# - Test on speakers that the network has never heard.
# - Few training speakers give few directions, so strangers crowd together.
# - Compare training methods over several seeds.

# %% [markdown] tags=["generated"]
# ## Check yourself

# %% jupyter={"source_hidden": true} tags=["generated", "remove-input"]
from samevoice.widgets import Quiz

Quiz("05")

# %% [markdown] tags=["generated"]
# ## Exercises
#
# Do these in <a href="exercises/05_tiny_cnn.ipynb">the exercise sheet</a>, which checks your answers.
#
# <details><summary>The sheet's set-up</summary>
#
# ```python
# import numpy as np
# import torch
# from torch import nn
#
# from samevoice import book, verify
# from samevoice.exercises import check
# from samevoice.networks.tiny_cnn import TinyCnn
# from samevoice.training import classroom
#
# clips = book.timit("unseen")
# frames = [classroom.spectrogram(wave) for wave in book.waves(clips)]
# ```
#
# </details>
#
# ### 05.1 · How much does one output hear?
#
# *Implement · easy*
#
# Convolutions are stacked one on another. How many milliseconds of sound does one output of the last layer depend on? Frames are 25 ms long and 10 ms apart.
#
# ```python
# def heard_ms(kernel_sizes):
#     """The frames that each layer looks at, such as [5, 5, 5] -> milliseconds."""
#     raise NotImplementedError
# ```
#
# <details><summary>Hint</summary>
#
# Start with one frame. A layer that looks at $k$ frames adds $k - 1$.
#
# </details>
#
# <details><summary>Solution</summary>
#
# ```python
# def heard_ms(kernel_sizes):
#     """The frames that each layer looks at, such as [5, 5, 5] -> milliseconds."""
#     n_frames = 1 + sum(size - 1 for size in kernel_sizes)
#     return 10 * (n_frames - 1) + 25
# ```
#
# Our three blocks hear 145 ms, about one or two speech sounds. Anything longer reaches the embedding only through the mean.
#
# </details>
#
# ### 05.2 · A network that has learned nothing
#
# *Predict, then run · medium*
#
# We embed the unseen speakers with a new network, whose weights are random. Answer `True` or `False`.
#
# ```python
# untrained = {
#     "its EER is above 40 %": ...,
#     "even different voices score above 0.5 on average": ...,
# }
# ```
#
# <details><summary>Then run</summary>
#
# ```python
# torch.manual_seed(0)
# vectors = classroom.embed(TinyCnn().eval(), frames)
# pairs = verify.all_pairs(clips, vectors).query("same_gender")
# eer = verify.eer(pairs["score"], pairs["label"])[0]
# impostors = float(pairs.query("label == 'nontarget'")["score"].mean())
# print(f"EER {eer:.1f} %, mean non-target score {impostors:.2f}")
# observed = {
#     "its EER is above 40 %": eer > 40,
#     "even different voices score above 0.5 on average": impostors > 0.5,
# }
# ```
#
# </details>
#
# <details><summary>Hint</summary>
#
# What does a mean over time keep, even after random filters?
#
# </details>
#
# <details><summary>Solution</summary>
#
# ```python
# untrained = {
#     "its EER is above 40 %": False,
#     "even different voices score above 0.5 on average": True,
# }
# ```
#
# Random filters and a mean still keep the average spectrum, which is most of chapter 02's vector. So the baseline for training is an untrained network, not 50 %.
#
# </details>
#
# ### 05.3 · A margin that helps too much
#
# *Find the bug · hard*
#
# With this AAM-softmax, a larger margin gives a *smaller* loss. It should make the task harder. Mend it.
#
# ```python
# def margin_loss(embeddings, centres, speakers, margin):
#     """Shapes (N, D), (speakers, D) and (N,), and an angle -> the mean loss."""
#     cosines = nn.functional.normalize(embeddings) @ nn.functional.normalize(centres).T
#     is_true = nn.functional.one_hot(speakers, len(centres))
#     angles = cosines.acos() - margin * is_true
#     return nn.functional.cross_entropy(30 * angles.cos(), speakers)
# ```
#
# <details><summary>Hint</summary>
#
# Does the cosine rise or fall when an angle grows?
#
# </details>
#
# <details><summary>Solution</summary>
#
# ```python
# def margin_loss(embeddings, centres, speakers, margin):
#     """Shapes (N, D), (speakers, D) and (N,), and an angle -> the mean loss."""
#     cosines = nn.functional.normalize(embeddings) @ nn.functional.normalize(centres).T
#     is_true = nn.functional.one_hot(speakers, len(centres))
#     angles = cosines.acos() + margin * is_true
#     return nn.functional.cross_entropy(30 * angles.cos(), speakers)
# ```
#
# The margin is a handicap: the true speaker must win even from further away. With the wrong sign, training still runs and the loss looks excellent.
#
# </details>
