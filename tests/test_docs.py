"""The examples in the reference pages run as written."""

import re
import shlex
from pathlib import Path

import pytest

from samevoice import book

REFERENCE = Path(__file__).parents[1] / "book" / "reference"


def examples(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (REFERENCE / page).read_text("utf-8"), re.DOTALL)


@pytest.fixture(autouse=True)
def in_a_clone(tmp_path, monkeypatch):
    (tmp_path / "data").symlink_to(book.data_folder())
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    "example", examples("commands.md", "bash"), ids=lambda text: text.split()[1]
)
def test_commands(cli, example):
    for line in example.splitlines():
        result = cli(*shlex.split(line)[1:])
        assert result.code == 0 and result.out, result.err


def test_python(tmp_path):
    exec("\n".join(examples("python.md", "python") + examples("files.md", "python")), {})
    assert {"explorer.html", "explorer.gif", "hidden.flac"} <= {
        path.name for path in tmp_path.iterdir()
    }
