"""Remake data/meta/tiny_cnn_seeds.csv: chapter 05's two losses, each trained from ten seeds."""

import itertools

import pandas as pd
from tqdm import tqdm

from samevoice import book, verify
from samevoice.training import classroom

MARGINS = {"softmax": None, "AAM-softmax": 0.2}

if __name__ == "__main__":
    clips = book.timit()
    clips["frames"] = [classroom.spectrogram(wave) for wave in book.waves(clips)]
    parts = dict(list(clips.groupby(classroom.assign_parts(clips))))
    training = parts["training"]
    rows = []
    for loss, seed in tqdm(list(itertools.product(MARGINS, range(10)))):
        network = classroom.train_tiny(
            list(training["frames"]), training["speaker"], margin=MARGINS[loss], seed=seed
        )
        for test in ("unseen sentences", "unseen speakers"):
            vectors = classroom.embed(network, list(parts[test]["frames"]))
            pairs = verify.all_pairs(parts[test], vectors).query("same_gender")
            eer, _ = verify.eer(pairs["score"], pairs["label"])
            rows.append({"loss": loss, "seed": seed, "test": test, "eer": round(eer, 2)})
    pd.DataFrame(rows).to_csv(book.data_folder() / "meta" / "tiny_cnn_seeds.csv", index=False)
