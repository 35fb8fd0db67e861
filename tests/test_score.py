import numpy as np
import pytest

from samevoice import book, verify
from samevoice.embeddings import save_embeddings
from samevoice.verify import lists

RNG = np.random.default_rng(0)
ROWS = [
    (
        f"{enrolled:03}",
        f"{tested:03}-{clip}",
        enrolled == tested,
        round(RNG.normal(2 * (enrolled == tested)), 3),
    )
    for enrolled in range(6)
    for tested in range(6)
    for clip in range(4)
]
EXPECTED = verify.eer([row[3] for row in ROWS], [row[2] for row in ROWS])[0]


def lines(form, rows=ROWS, comma=False):
    return "".join(
        form.format(
            e=e, t=t, n=int(y), w="target" if y else "nontarget", s=str(s).replace(".", ".,"[comma])
        )
        + "\n"
        for e, t, y, s in rows
    )


KALDI_TRIALS, KALDI_SCORES = lines("{e} {t} {w}"), lines("{e} {t} {s}", ROWS[::-1])


@pytest.fixture
def score(cli, tmp_path):
    def run(trials, scores):
        (tmp_path / "trials").write_bytes(trials.encode())
        (tmp_path / "scores").write_bytes(scores.encode())
        return cli(
            "score", "--trials", tmp_path / "trials", "--scores", tmp_path / "scores", "--json"
        )

    return run


@pytest.mark.parametrize(
    "trials",
    [
        KALDI_TRIALS,
        lines("{n} {e} {t}"),
        lines("  {e}\t{t}   {w} \r\n").replace("target", "TARGET"),
        "Our trial list\n\nenrol,test,key\n" + lines("{e},{t},{w}"),
        "\ufeffLabel;Trial_Utt;Enroll Speaker\n" + lines("{w};{t};{e}"),
        KALDI_TRIALS + KALDI_TRIALS,
    ],
)
@pytest.mark.parametrize(
    "scores",
    [
        KALDI_SCORES + "999 extra 0.5\n",
        lines("{s} {e} {t}"),
        lines("{e};{t};{s}", comma=True),
        "enroll_speaker,trial_utt,score\n" + lines('{e},{t},"{s}"', ROWS[::-1], comma=True),
    ],
)
def test_every_layout_gives_the_same_result(score, trials, scores):
    result = score(trials, scores).json
    assert (result["eer"], result["n_target"], result["n_nontarget"]) == (EXPECTED, 24, 120)
    assert result["ci_low"] < result["eer"] < result["ci_high"]


@pytest.mark.parametrize(
    ("trials", "scores", "message"),
    [
        (
            KALDI_TRIALS + "\n001 x maybe\n",
            KALDI_SCORES,
            "line 146: unknown label 'maybe' for '001' against 'x'",
        ),
        (KALDI_TRIALS.replace("target", "yes?", 1), KALDI_SCORES, "trials, line 1: found no label"),
        (KALDI_TRIALS + "001 x target\n", KALDI_SCORES, "'001' against 'x', on line 145"),
        (
            KALDI_TRIALS + "000 000-0 nontarget\n",
            KALDI_SCORES,
            "line 145: a second, different label",
        ),
        (
            KALDI_TRIALS,
            KALDI_SCORES + "000 000-0 9\n",
            "scores, line 145: a second, different score",
        ),
        (KALDI_TRIALS, KALDI_SCORES + "000 y nan\n", "line 145: the score 'nan' is not a number"),
        (KALDI_TRIALS + "001 x\n", KALDI_SCORES, "line 145: label is empty"),
        ("1 a 0\n0 b 1\n", KALDI_SCORES, "could both be the label"),
        ("", KALDI_SCORES, "expected three columns"),
    ],
)
def test_bad_lists_are_refused_with_file_line_and_id(score, trials, scores, message):
    result = score(trials, scores)
    assert result.code == 2 and message in result.err


def test_embeddings_of_clip_pairs(cli, tmp_path):
    save_embeddings(
        tmp_path / "e.npz",
        ["a/1", "a/2", "b/1"],
        np.array([[1, 0], [1, 0.1], [0, 1]]),
        encoder="mine",
    )
    (tmp_path / "t.txt").write_text("1 a/1.wav a/2.wav\n0 a/1.wav b/1.wav\n")
    result = cli(
        "score", "--trials", tmp_path / "t.txt", "--embeddings", tmp_path / "e.npz", "--json"
    ).json
    assert (result["eer"], result["ci_high"], result["encoder"]) == (0, 100, "mine")


def test_embeddings_with_enrolled_speakers(cli, tmp_path):
    utts, trials = verify.build_trials(book.table("test_utts"))
    trials.to_csv(tmp_path / "trials_test.csv", index=False)
    file = book.data_folder() / "embeddings" / "ge2e" / "original.npz"
    arguments = ["score", "--trials", tmp_path / "trials_test.csv", "--embeddings", file, "--json"]
    assert "pass --utts" in cli(*arguments).err
    utts.to_csv(tmp_path / "test_utts.csv", index=False)
    scores = verify.score_trials(trials, utts, book.embeddings("ge2e"))
    assert cli(*arguments).json["eer"] == verify.eer(scores, trials["label"])[0]


def test_real_voxceleb_lists_without_torch(corpora, fresh_python):
    folder = corpora / "voxceleb1-o"
    if not folder.is_dir():
        pytest.skip("SAMEVOICE_CORPORA has no voxceleb1-o")
    arguments = [
        "score",
        "--trials",
        str(folder / "trials.txt"),
        "--scores",
        str(folder / "scores.txt"),
    ]
    shown = fresh_python(
        f"import sys; from samevoice.cli import app; app({arguments}, standalone_mode=False)\n"
        "assert not {'torch', 'pandas'} & set(sys.modules)"
    )
    assert "EER 3.31 %" in shown and "minDCF 0.2221" in shown


def test_rows_that_share_a_hash_still_get_their_own_scores(score, monkeypatch):
    monkeypatch.setattr(lists, "_hashes", lambda table: table["trial_utt"].hash())
    assert score(KALDI_TRIALS, KALDI_SCORES).json["eer"] == EXPECTED
