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
# # 03 · Trials
#
# **How do you set an exam for a verifier?** After this chapter you can enrol speakers, write a trial
# table, score it, and see the errors in a histogram. It takes about 20 minutes.
#
# This is the exam we will set. Drag the line. Can you find a place where nothing lights up?

# %% jupyter={"source_hidden": true} tags=["hide-input"]
import numpy as np
import pandas as pd

from samevoice import book, plots, verify, widgets
from samevoice.encoders import load_encoder

clips = book.timit()[["utt_id", "speaker", "gender", "path"]]
waves = book.waves(clips)
embeddings = dict(
    zip(clips["utt_id"], load_encoder("handcrafted").embed(waves), strict=True)
)

utts, exam = verify.build_trials(clips)
exam = exam.query("same_gender")
widgets.ThresholdExplorer(
    verify.score_trials(exam, utts, embeddings), exam["label"], panels=["histogram"]
)

# %% [markdown]
# Scores of same-voice tests point up, and scores of different-voice tests hang down. Everything to the
# right of the line is accepted. The rest of this chapter builds that picture, using the `handcrafted`
# encoder from chapter 02. It was fitted on other people, so all 16 speakers are new to it.
# The box marked EER is the error at the place where the two kinds are equal; chapter 04 explains it.
#
# ## How does a system learn a voice?
#
# > **In short:** It averages the embeddings of a few clips. That average is the speaker's model.
#
# To **enrol** is to give the system some clips with your name on them. We give each speaker's first
# three clips the role `enroll`. The other seven are **trial** clips, kept for testing.

# %%
place = clips.groupby("speaker").cumcount()
utts = clips.drop(columns="path").assign(role=np.where(place < 3, "enroll", "trial"))
utts.head(5)

# %% [markdown]
# Each row is one clip, or *utterance*. No clip has both roles: a clip compared with itself would
# always pass.
#
# A **speaker model** is the mean of the enrolment embeddings, scaled back to length 1.

# %%
models = {}
for speaker, enrolment in utts.query("role == 'enroll'").groupby("speaker"):
    mean = np.mean([embeddings[utt_id] for utt_id in enrolment["utt_id"]], axis=0)
    models[speaker] = mean / np.linalg.norm(mean)

print(len(models), "models of shape", models["fvmh0"].shape)

# %% [markdown]
# Nothing was trained. To add a person, you only store one more vector.
#
# <details><summary>Why scale to length 1, when a cosine ignores length?</summary>
#
# There are two places. *Before* the average, it gives each clip an equal vote; otherwise a long vector
# would pull the model toward itself. Our encoders already return unit vectors. *After* the average, it
# lets us use a plain dot product as the cosine.
#
# </details>
#
# ## What is a trial?
#
# > **In short:** A trial is one claim, "this clip is that speaker", together with the true answer.
#
# A trial is a **target** trial when the claim is true, and a **non-target** trial when it is false.
# We try every trial clip against every model.

# %%
claims = utts.drop_duplicates("speaker")[["speaker", "gender"]].add_prefix("enroll_")
tests = utts.query("role == 'trial'")[["utt_id", "speaker", "gender"]]
trials = claims.merge(tests.rename(columns={"utt_id": "trial_utt"}), how="cross")

trials["label"] = np.where(
    trials["enroll_speaker"] == trials["speaker"], "target", "nontarget"
)
trials["same_gender"] = trials["enroll_gender"] == trials["gender"]
pd.crosstab(trials["label"], trials["same_gender"], margins=True)

# %% [markdown]
# Non-target trials are cheap: each clip makes one target trial and fifteen non-target ones. So a
# system that always says "no" is right most of the time. That is why nobody reports accuracy here.
#
# Now score each trial.

# %%
trials["score"] = [
    models[trial.enroll_speaker] @ embeddings[trial.trial_utt]
    for trial in trials.itertuples()
]
trials[["enroll_speaker", "trial_utt", "label", "score"]].iloc[4:10]

# %% [markdown]
# This table is all that later chapters need: a score and a label in each row. The package makes the
# same table in two calls.

# %%
utts, table = verify.build_trials(clips, n_enroll=3)
table["score"] = verify.score_trials(table, utts, embeddings)
print("same labels:", (table["label"] == trials["label"]).all())
print("same scores:", np.allclose(table["score"], trials["score"], atol=1e-6))

# %% jupyter={"source_hidden": true} tags=["remove-cell"]
assert (table["label"] == trials["label"]).all()
assert np.allclose(table["score"], trials["score"], atol=1e-6)

# %% [markdown]
# Both agree, so we use the package from here on.
#
# ## Where are the errors?
#
# > **In short:** The overlap between the target and non-target scores is the error.

# %% mystnb={"image": {"alt": "Target and non-target score histograms. Impostors of the same gender overlap the targets more than impostors of the other gender do."}}
hard = table.query("same_gender")
easy = table.query("label == 'target' or not same_gender")
plots.histograms(
    {
        "Impostors of the same gender": (hard["score"], hard["label"]),
        "Impostors of the other gender": (easy["score"], easy["label"]),
    }
)

# %% jupyter={"source_hidden": true} tags=["remove-cell"]
assert hard.query("label == 'nontarget'")["score"].mean() > (
    easy.query("label == 'nontarget'")["score"].mean() + 0.1
)
assert (
    hard.query("label == 'nontarget'")["score"].max()
    > hard.query("label == 'target'")["score"].min()
)

# %% [markdown]
# Each hill adds up to 100 %, so the few targets are as visible as the many non-targets. Where the
# hills overlap, one score could be either kind of trial, and no threshold gets them all right.
#
# An **impostor** is the speaker of a non-target trial. Impostors of the other gender score lower, so
# they make the exam easier. This book reports **same-gender trials** unless it says otherwise.
#
# Here are the two mistakes that this system is most sure of.

# %%
wave_of = dict(zip(clips["utt_id"], waves, strict=True))
best_impostor = hard.query("label == 'nontarget'").nlargest(1, "score").iloc[0]
worst_target = hard.query("label == 'target'").nsmallest(1, "score").iloc[0]

listen = {}
for name, trial in [("Impostor", best_impostor), ("True speaker", worst_target)]:
    listen[f"{name}, score {trial.score:.2f}"] = wave_of[trial.trial_utt]
    listen[f"The voice it was tried against ({trial.enroll_speaker})"] = wave_of[
        f"{trial.enroll_speaker}-sa1"
    ]
plots.play(listen)

# %% [markdown]
# The impostor outscores the true speaker. Would you have made the same mistakes?
#
# ## Do more enrolment clips help?
#
# > **In short:** Yes. Averaging cancels part of what each sentence adds, and keeps the voice.
#
# We keep the trial clips fixed and change only how many clips make each model.

# %%
by_count = {}
for count in (1, 3):
    enrolment = utts.query("role == 'enroll'").groupby("speaker").head(count)
    scores = verify.score_trials(hard, enrolment, embeddings)
    is_target = verify.is_target(hard["label"])
    by_count[count] = (scores[is_target][:, None] > scores[~is_target]).mean()
    print(
        f"{count} to enrol: a target outscores a non-target {by_count[count]:.1%} of the time"
    )

# %% jupyter={"source_hidden": true} tags=["remove-cell"]
assert by_count[3] > by_count[1] + 0.01

# %% [markdown]
# On these speakers, three clips put more trials in the right order than one clip does. The next
# chapter turns the overlap into the numbers that the field reports.
#
# ## Summary
#
# - A speaker model is the mean direction of a few enrolment embeddings.
# - A trial pairs a model with a clip. It is a target or a non-target.
# - Errors live where the two score histograms overlap.
# - The choice of impostors sets how hard the exam is.

# %% [markdown] tags=["generated"]
# ## Check yourself

# %% jupyter={"source_hidden": true} tags=["generated", "remove-input"]
from samevoice.widgets import Quiz

Quiz("03")

# %% [markdown] tags=["generated"]
# ## Exercises
#
# Do these in <a href="exercises/03_trials.ipynb">the exercise sheet</a>, which checks your answers.
#
# <details><summary>The sheet's set-up</summary>
#
# ```python
# import numpy as np
# import pandas as pd
#
# from samevoice import book, verify
# from samevoice.exercises import check
#
# clips = book.timit()[["utt_id", "speaker", "gender"]]
# ```
#
# </details>
#
# ### 03.1 · A speaker model
#
# *Implement · easy*
#
# Make one unit vector from a person's enrolment embeddings. They may have different lengths, and each must get an equal vote.
#
# ```python
# def speaker_model(rows):
#     """Shape (clips, D) -> shape (D,), of length 1."""
#     raise NotImplementedError
# ```
#
# <details><summary>Hint</summary>
#
# Scale to length 1 twice: before the mean, and after it.
#
# </details>
#
# <details><summary>Solution</summary>
#
# ```python
# def speaker_model(rows):
#     """Shape (clips, D) -> shape (D,), of length 1."""
#     mean = (rows / np.linalg.norm(rows, axis=1, keepdims=True)).mean(axis=0)
#     return mean / np.linalg.norm(mean)
# ```
#
# The first scaling stops a long vector from taking over. The second makes a dot product with the model a cosine.
#
# </details>
#
# ### 03.2 · How large is the exam?
#
# *Predict, then run · medium*
#
# There are 40 speakers, half of them women. Each enrols on 3 clips and has 10 more for trials. Count the same-gender trials.
#
# ```python
# exam_size = {
#     "target trials": ...,
#     "non-target trials": ...,
#     "accuracy of always rejecting (%)": ...,
# }
# ```
#
# <details><summary>Then run</summary>
#
# ```python
# _, trials = verify.build_trials(book.table("test_utts"))
# counts = trials.query("same_gender")["label"].value_counts().to_dict()
# observed = {
#     "target trials": counts["target"],
#     "non-target trials": counts["nontarget"],
#     "accuracy of always rejecting (%)": 100 * counts["nontarget"] / sum(counts.values()),
# }
# observed
# ```
#
# </details>
#
# <details><summary>Hint</summary>
#
# Take one trial clip. How many models of its own gender is it tried against?
#
# </details>
#
# <details><summary>Solution</summary>
#
# ```python
# exam_size = {
#     "target trials": 400,
#     "non-target trials": 7600,
#     "accuracy of always rejecting (%)": 95,
# }
# ```
#
# Each of the 400 clips meets its own model and 19 others. A system that lets nobody in is right 19 times in 20, which is why we do not report accuracy.
#
# </details>
#
# ### 03.3 · An exam that is too easy
#
# *Find the bug · hard*
#
# With this trial table, every encoder looks better than it is. Find the leak.
#
# ```python
# def make_trials(clips, n_enroll):
#     """Each speaker enrols on their first clips -> enroll_speaker, trial_utt, label."""
#     enrols = clips.groupby("speaker").cumcount() < n_enroll
#     models = pd.DataFrame({"enroll_speaker": clips["speaker"][enrols].unique()})
#     tests = clips.rename(columns={"utt_id": "trial_utt"})
#     trials = models.merge(tests, how="cross")
#     same = trials["enroll_speaker"] == trials["speaker"]
#     return trials.assign(label=np.where(same, "target", "nontarget"))
# ```
#
# <details><summary>Hint</summary>
#
# Count the target trials of one speaker. How many should there be?
#
# </details>
#
# <details><summary>Solution</summary>
#
# ```python
# def make_trials(clips, n_enroll):
#     """Each speaker enrols on their first clips -> enroll_speaker, trial_utt, label."""
#     enrols = clips.groupby("speaker").cumcount() < n_enroll
#     models = pd.DataFrame({"enroll_speaker": clips["speaker"][enrols].unique()})
#     tests = clips[~enrols].rename(columns={"utt_id": "trial_utt"})
#     trials = models.merge(tests, how="cross")
#     same = trials["enroll_speaker"] == trials["speaker"]
#     return trials.assign(label=np.where(same, "target", "nontarget"))
# ```
#
# An enrolment clip is part of the model that it is compared with, so it partly matches itself.
#
# </details>
