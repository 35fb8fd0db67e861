"""Remake data/audio/anonymized and data/content_features.npz, for chapter 08."""

import numpy as np

from samevoice import audio, book
from samevoice.anonymizers import SYSTEMS, anonymize, load_anonymizer
from samevoice.anonymizers.content import content_model

GRID_CLIPS = ("fvmh0-sa1", "mcpm0-sa2")

if __name__ == "__main__":
    data, clips = book.data_folder(), book.timit().set_index("utt_id")
    for system in SYSTEMS:
        anonymizer = load_anonymizer(system)
        for seed, utt_id in enumerate(GRID_CLIPS):
            clip = clips.loc[utt_id]
            wave = anonymize(anonymizer, audio.load(clip["path"]), gender=clip["gender"], seed=seed)
            audio.save(data / "audio" / "anonymized" / system / f"{utt_id}.mp3", wave)

    # One source clip, and every sentence but that one from one target voice.
    wanted = ["fvmh0-sa1", *clips.query("speaker == 'madc0' and sentence_id != 'sa1'").index]
    model = content_model()
    content = {
        utt_id: model(audio.set_level(audio.load(clips.loc[utt_id, "path"]))) for utt_id in wanted
    }
    np.savez_compressed(data / "content_features.npz", **content)
