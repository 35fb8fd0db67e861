import os
import subprocess
import sys

import numpy as np
import pytest

from samevoice.embeddings import load_embeddings
from samevoice.encoders import OFFLINE


@pytest.mark.parametrize("encoder", OFFLINE)
def test_verify(cli, clips, encoder):
    first = clips["path"][0]
    same = cli("verify", first, first, "--encoder", encoder, "--json").json
    assert list(same) == ["score", "threshold", "same_speaker", "encoder"]
    assert same["same_speaker"] is True and same["encoder"] == encoder
    other = cli("verify", first, clips["path"][30], "--encoder", encoder)
    assert other.out.startswith("Not shown to be the same") and encoder in other.out


def test_a_model_with_no_threshold_gets_no_invented_one(cli, clips):
    arguments = ["verify", *clips["path"][:2], "--encoder", "data/models/tiny-cnn", "--json"]
    assert cli(*arguments).json["same_speaker"] is None
    assert cli(*arguments, "--threshold", -1).json["same_speaker"] is True


def test_embed_lists_every_bad_clip(cli, corpus, tmp_path):
    for name in ("falk0/empty.wav", "fvmh0/text.mp3"):
        (corpus / name).write_text("oops")
    arguments = ["embed", corpus, "-o", tmp_path / "e.npz", "--encoder", "handcrafted"]
    refused = cli(*arguments)
    assert refused.code == 2 and "empty.wav" in refused.err and "text.mp3" in refused.err
    assert not (tmp_path / "e.npz").exists()

    skipped = cli(*arguments, "--skip-bad")
    assert skipped.code == 0 and "empty.wav" in skipped.err
    assert len(load_embeddings(tmp_path / "e.npz")) == 20
    assert np.load(tmp_path / "e.npz")["encoder"] == "handcrafted"


def test_help_imports_nothing_heavy(fresh_python):
    heavy = "{'numpy', 'pandas', 'torch'} & set(sys.modules)"
    assert fresh_python(f"import sys, samevoice.cli; print({heavy})") == "set()\n"


def run(*arguments, **environment):
    command = [sys.executable, "-m", "samevoice", *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, env=os.environ | environment, check=False)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_a_name_that_the_terminal_cannot_show(clips, tmp_path):
    arguments = ["enroll", "王芳", clips["path"][0], "--db", tmp_path / "voices.db"]
    assert rb"\u738b" in run(*arguments, PYTHONIOENCODING="cp1252")


def test_names_survive_an_ascii_locale(corpus, tmp_path):
    (corpus / "falk0").rename(corpus / "Zoë")
    arguments = ["evaluate", corpus, "-o", tmp_path / "out", "--encoder", "handcrafted"]
    run(*arguments, LC_ALL="C", PYTHONUTF8="0", PYTHONCOERCECLOCALE="0")
    assert "Zoë" in (tmp_path / "out" / "report.html").read_text("utf-8")
