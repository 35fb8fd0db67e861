import numpy as np
import pandas as pd
import pytest

from samevoice import book, verify
from samevoice.errors import InputError
from samevoice.verify import trials as trials_module


@pytest.fixture
def utts():
    rows = [
        (f"{who}-{n}", who, sex)
        for who, sex in zip(["007", "NA", "x"], ["F", "female", "m"], strict=True)
        for n in range(5)
    ]
    return pd.DataFrame(rows, columns=["utt_id", "speaker", "gender"])


@pytest.fixture
def emb(utts):
    return dict(zip(utts["utt_id"], np.random.default_rng(0).normal(size=(15, 8)), strict=True))


def test_every_trial_clip_meets_every_speaker(utts):
    with_roles, trials = verify.build_trials(utts)
    assert "role" not in utts
    assert with_roles["role"].tolist() == (["enroll"] * 3 + ["trial"] * 2) * 3
    assert trials["label"].value_counts().to_dict() == {"nontarget": 12, "target": 6}
    assert trials["same_gender"].sum() == 10
    pd.testing.assert_frame_equal(
        verify.build_trials(utts.sample(frac=1, random_state=0))[1], trials
    )


def test_the_test_protocol_keeps_its_roles():
    listed = book.table("test_utts")
    for options in ({}, {"n_enroll": 3}):
        utts, trials = verify.build_trials(listed, **options)
        assert utts["role"].tolist() == listed["role"].tolist()
    assert (len(trials), trials["same_gender"].sum()) == (16_000, 8_000)
    assert verify.is_target(trials["label"]).sum() == 400
    assert (verify.build_trials(listed, n_enroll=1)[0]["role"] == "enroll").sum() == 40


def test_a_model_gives_each_clip_an_equal_vote():
    utts = pd.DataFrame(
        {"utt_id": ["a", "b", "c"], "speaker": "s", "role": ["enroll", "Enroll", "trial"]}
    )
    models = verify.speaker_models(utts, {"a": [100, 0], "b": [0, 1]})
    np.testing.assert_allclose(models["s"], [0.5**0.5] * 2)


@pytest.mark.parametrize("sparse", [False, True])
def test_scores_are_cosines_in_row_order(utts, emb, sparse, monkeypatch):
    utts, trials = verify.build_trials(utts)
    trials = trials.sample(frac=1, random_state=0)
    if sparse:  # force the route taken by long lists that pair few of their clips
        monkeypatch.setattr(trials_module, "max", lambda *_: 2, raising=False)
    enrolment = {utt_id: vector[::-1] for utt_id, vector in emb.items()}
    models = verify.speaker_models(utts, enrolment)
    expected = [
        models[row.enroll_speaker] @ emb[row.trial_utt] / np.linalg.norm(emb[row.trial_utt])
        for row in trials.itertuples()
    ]
    np.testing.assert_allclose(
        verify.score_trials(trials, utts, emb, enrolment), expected, atol=1e-6
    )


def test_all_pairs(utts, emb):
    pairs = verify.all_pairs(utts, list(emb.values()))
    assert len(pairs) == 105 and verify.is_target(pairs["label"]).sum() == 30
    first, second = verify.unit_rows([emb["007-0"], emb["007-1"]])
    assert pairs["score"][0] == pytest.approx(first @ second)


def test_bad_tables_are_named(utts):
    for table, message in [
        (utts.drop(columns="speaker"), "no column 'speaker'"),
        (pd.concat([utts, utts[:1]]), "'007-0' appears twice"),
        (utts[2:], "'007' has too few clips"),
        (utts.assign(role="test"), "unknown role 'test'"),
        (utts.assign(role="enroll"), "no trials"),
    ]:
        with pytest.raises(InputError, match=message):
            verify.build_trials(table)


def test_too_many_trials_are_refused_before_they_are_built():
    ids = np.arange(40_000)
    with pytest.raises(InputError, match="over the limit"):
        verify.build_trials(pd.DataFrame({"utt_id": ids, "speaker": ids // 4}))


def test_bad_embeddings_are_named(utts, emb):
    utts, trials = verify.build_trials(utts)
    for broken, message in [
        ({key: emb[key] for key in list(emb)[:-1]}, "no embedding for clip 'x-4'"),
        (emb | {"x-4": np.zeros(8)}, "'x-4' is zero or NaN"),
        (emb | {"x-4": np.ones(3)}, "differ in shape"),
    ]:
        with pytest.raises(InputError, match=message):
            verify.score_trials(trials, utts, broken)
    with pytest.raises(InputError, match="different encoders"):
        verify.score_trials(trials, utts, emb, {key: value[:4] for key, value in emb.items()})
