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
# # 01 · Same voice?
#
# **Two recordings. Did one person make both?** After this chapter you can answer with a program,
# name the two ways it can be wrong, and read a spectrogram. It takes about 25 minutes.
#
# ## Can you tell by ear?
#
# > **In short:** Telling strangers apart from one sentence each is hard, for you and for a machine.
#
# Play clips A and B of each pair, and decide. The words always differ, so listen to the voice.

# %% jupyter={"source_hidden": true} tags=["hide-input"]
import numpy as np
import pandas as pd

from samevoice import audio, book, features, plots, verify, widgets
from samevoice.encoders import load_encoder

encoder = load_encoder("ge2e")


def scored_pairs(group):
    """A group's waves, and its pairs of clips that share a gender but not a sentence."""
    clips = book.timit(group).query("not sentence_id.str.startswith('sa')")
    waves = book.waves(clips)
    return waves, verify.all_pairs(clips, encoder.embed(waves)).query("same_gender")


# The threshold is set on eight people, and the quiz uses eight others.
_, practice = scored_pairs("probe")
_, threshold = verify.eer(practice["score"], practice["label"])
quiz_waves, pairs = scored_pairs("unseen")

same, different = (pairs[pairs["label"] == label] for label in ("target", "nontarget"))
hardest = pd.concat([same.nsmallest(1, "score"), different.nlargest(1, "score")])
at_random = pairs.drop(hardest.index).groupby("label").sample(2, random_state=1)
quiz = pd.concat([hardest, at_random]).sample(frac=1, random_state=3)
heard = [
    (quiz_waves[pair.first], quiz_waves[pair.second]) for pair in quiz.itertuples()
]
widgets.ListeningTest(heard, quiz["label"], quiz["score"], threshold)

# %% [markdown]
# Four pairs were drawn at random. The other two are the pairs that the machine finds hardest, so the
# test is unfair to it on purpose. The voices come from the TIMIT sample
# ([Garofolo et al., 1993](../book/references.md#speech)): 16 people who each read 10 sentences.
#
# ## Which question are we asking?
#
# > **In short:** Verification checks one claim. Identification searches a list.
#
# | Task | Question | Answer | Example |
# |---|---|---|---|
# | **Verification** (1:1) | Is this the person they claim to be? | Yes or no | A caller says who she is, and the bank checks |
# | **Identification** (1:N) | Which of these people is it? | A name, or "none of them" | A smart speaker picks whose calendar to read |
#
# You just did verification. Most of this book is about it, because identification is verification
# repeated once for each person on the list.
#
# ## How does a machine decide?
#
# > **In short:** It turns each clip into a vector, scores how alike two vectors are, and compares
# > the score with a threshold.
#
# Take two clips from one woman and a third clip from another.

# %%
clips = book.timit().set_index("utt_id")
chosen = {"A": "fvmh0-sa1", "A again": "fvmh0-sa2", "B": "falk0-sa2"}
waves = {name: audio.load(clips.loc[utt_id, "path"]) for name, utt_id in chosen.items()}
plots.play(waves)

# %% [markdown]
# "A again" and "B" say the same words. A good system must ignore that.
#
# **Step 1.** An **encoder** turns a clip of any length into a fixed list of numbers, called an
# **embedding**. Ours is GE2E ([Wan et al., 2018](../book/references.md#encoders)), a neural network
# that was trained to give one voice similar numbers, whatever it says.

# %%
encoder = load_encoder("ge2e")
vectors = encoder.embed(waves.values())
print("clips, numbers per clip:", vectors.shape)
plots.vector_rows(vectors, list(waves))

# %% [markdown]
# Each row is one clip, and each thin stripe is one number; darker is larger. No single number means
# anything alone. What matters is how well two rows agree overall.
#
# **Step 2.** The **cosine score** measures that agreement. It is the cosine of the angle between two
# vectors: 1 when they point the same way, 0 at a right angle, and −1 when they are opposite.
#
# $$\text{score}(a, b) = \frac{a \cdot b}{\lVert a \rVert \, \lVert b \rVert}$$


# %%
def cosine(a, b):
    return a @ b / (np.linalg.norm(a) * np.linalg.norm(b))


scores = {
    "A again": cosine(vectors[0], vectors[1]),
    "B": cosine(vectors[0], vectors[2]),
}
for name, score in scores.items():
    print(f"A against {name}: {score:.2f}")

# %% [markdown]
# The same voice gets the higher score. But how high is high enough?
#
# **Step 3.** A **threshold** turns a score into a decision. We *accept* the claim "same voice" when
# the score reaches the threshold. Ours is the one from the listening test; chapter 04 shows how to
# choose it.

# %%
print(f"threshold: {threshold:.2f}")
for name, score in scores.items():
    print(f"A against {name}:", "accept" if score >= threshold else "reject")

# %% jupyter={"source_hidden": true} tags=["remove-cell"]
assert scores["B"] < threshold <= scores["A again"]

# %% [markdown]
# Both decisions are right. These three steps are a whole verification system.
#
# ## How can it be wrong?
#
# > **In short:** It can let a stranger in, or keep the right person out. Less of one means more of
# > the other.
#
# | | The system accepts | The system rejects |
# |---|---|---|
# | **Same voice** | right | **false reject** |
# | **Different voices** | **false accept** | right |
#
# The listening test drew its pairs from a much larger set. Here are the scores of them all.

# %%
plots.histograms({"": (pairs["score"], pairs["label"])}, threshold=threshold)

# %% [markdown]
# Each bar shows how many pairs got that score, as a share of their kind. The two hills overlap.
# Orange to the left of the line is a false reject. Grey to the right of it is a false accept.

# %%
for shift, name in [(-0.05, "lower"), (0, "ours"), (0.05, "higher")]:
    accepted = pairs["score"] >= threshold + shift
    false_accepts = (accepted & (pairs["label"] == "nontarget")).sum()
    false_rejects = (~accepted & (pairs["label"] == "target")).sum()
    print(
        f"{name:>6} threshold: {false_accepts:3} false accepts, {false_rejects:3} false rejects"
    )

# %% jupyter={"source_hidden": true} tags=["remove-cell"]
assert same["score"].min() < different["score"].max()

# %% [markdown]
# Moving the threshold trades one error for the other. Only a better encoder reduces both.
#
# ## What does the encoder hear?
#
# > **In short:** Most encoders do not read the raw wave. They read how much energy there is at each
# > frequency, 100 times a second.
#
# A microphone measures air pressure. We keep 16,000 measurements a second, called **samples**, and
# the list of them is the **waveform**.

# %%
wave = waves["A"]
print(f"{len(wave)} samples = {len(wave) / audio.SAMPLE_RATE:.2f} seconds")
plots.show_clip(wave, clips.loc[chosen["A"], "text"])

# %% [markdown]
# The top panel is the waveform. It shows when the sound is loud, and little else.
#
# The bottom panel is a **log-mel spectrogram**. Time runs to the right, frequency runs upward, and
# bright means strong. To make it:
#
# 1. Cut the wave into **frames** of 25 ms, one every 10 ms.
# 2. Measure each frame's energy at each frequency, with a Fourier transform.
# 3. Add up neighbouring frequencies into 80 **mel bands**. Like the ear, the bands are narrow for
#    low sounds and wide for high ones.
# 4. Take the logarithm, in decibels (dB), because loudness is also heard in ratios.
#
# Look for two patterns. The thin stripes near the bottom are **harmonics**, made by the vibrating
# vocal folds. The broad bright bands are **formants**: resonances of the throat and mouth. Both move
# with the words, and both depend on the body that makes them.
#
# ### MFCCs: the outline of each frame
#
# **Mel-frequency cepstral coefficients (MFCCs)** describe the smooth outline of a frame with about 20
# numbers. They keep the formants and lose most of the thin stripes.

# %%
print("log-mel (frames, bands):    ", features.logmel(wave).shape)
print("MFCC (frames, coefficients):", features.mfcc(wave).shape)
plots.show_mfcc(wave)

# %% [markdown]
# Each column is one frame; red is positive and blue is negative. The first coefficient, c0, is the
# frame's loudness and is not drawn. The next, c1, is its tilt: low sounds against high ones. Later
# coefficients describe finer and finer ripples.
#
# <details><summary>How are MFCCs computed?</summary>
#
# Write the 80 log-mel values of a frame as a sum of cosine waves: a flat one, half a period, a whole
# period, and so on. This is the discrete cosine transform. The MFCCs are the weights of the first 20
# waves. In code, `scipy.fft.dct(features.logmel(wave), norm="ortho")[:, :20]`.
#
# </details>
#
# ### F0: the pitch
#
# The **fundamental frequency (F0)** is how many times a second the vocal folds open and close. You
# hear it as pitch. We measure it with WORLD ([Morise et al., 2016](../book/references.md#signals)).

# %%
speakers = {"A, a woman": wave, "C, a man": audio.load(clips.loc["mcpm0-sa1", "path"])}
for name, speech in speakers.items():
    print(f"{name}: median F0 {features.median_f0(speech):.0f} Hz")
plots.pitch_tracks(speakers)

# %% jupyter={"source_hidden": true} tags=["remove-cell"]
assert features.median_f0(speakers["A, a woman"]) > 1.3 * features.median_f0(
    speakers["C, a man"]
)

# %% [markdown]
# Each line is one person reading the same sentence. The gaps are pauses and **unvoiced** sounds such
# as "s", where the folds do not vibrate. Pitch tells these two apart easily. That is why every pair
# in the listening test had two women or two men.
#
# ## Why is a verifier also an attacker?
#
# > **In short:** The program that confirms who you are can also find you where you did not give your
# > name.
#
# Suppose an interview is published without a name. Someone has one named clip of each of 16 people,
# and wants to know which of them gave it. They need no new tool.

# %%
named = clips[clips["sentence_id"] == "sa1"]
interview = audio.load(clips.loc["madd0-sa2", "path"])

likeness = encoder.embed(book.waves(named)) @ encoder.embed([interview])[0]
ranking = pd.Series(likeness, index=named["speaker"], name="score").sort_values(
    ascending=False
)
ranking.head(3).astype(float).round(2).to_frame()

# %% jupyter={"source_hidden": true} tags=["remove-cell"]
assert ranking.index[0] == "madd0"

# %% [markdown]
# The top of the list is the right person. Removing a name does not remove a voice.
#
# An **anonymizer** changes speech so that this search fails while the words survive. To test one, we
# attack it with the best verifier we have. So a weak verifier is dangerous twice: it lets strangers
# in, and it tells people that they are hidden when they are not. A voice is biometric data. Record,
# store and test someone's voice only with their consent.
#
# ## Summary
#
# - Verification has three steps: embed, score, compare with a threshold.
# - The two errors are false accepts and false rejects. The threshold trades them.
# - Log-mel spectrograms, MFCCs and F0 describe a clip frame by frame.
# - A verifier is also the tool that attacks a voice's privacy.
#
# ## Exercises
#
# 1. A phone unlocks for its owner's voice. A meeting app writes a name beside each sentence. Which
#    task is each?
# 2. Predict the cosine between the embeddings of `wave` and `0.1 * wave`. Then run it.
# 3. Repeat the attack with the `sa2` clip of each of the 16 speakers. How many are found?
#
# <details><summary>Answers</summary>
#
# 1. The phone checks one claim, so it verifies. The app chooses from a list, so it identifies.
# 2. It is 1. Every encoder in `samevoice` first brings a clip to one level, because loudness says
#    more about the distance to the microphone than about the speaker.
# 3. Embed `clips[clips["sentence_id"] == "sa2"]`, multiply by the named embeddings, and count the
#    rows whose `argmax` is their own row number.
#
# </details>
