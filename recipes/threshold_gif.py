"""Remake the animation in the README and on the welcome page: GE2E on the test protocol."""

from pathlib import Path

from samevoice import book, verify, widgets

if __name__ == "__main__":
    utts, trials = verify.build_trials(book.table("test_utts"))
    trials = trials[trials["same_gender"]]
    scores = verify.score_trials(trials, utts, book.embeddings("ge2e"))
    output = Path(__file__).parents[1] / "book" / "_static" / "threshold.gif"
    widgets.ThresholdExplorer(scores, trials["label"]).save_gif(output)
