"""The ways a broken book could build green, tried on a one-cell book with the real settings."""

import shutil
import subprocess
import sys
from pathlib import Path

import jupytext
import pytest

ROOT = Path(__file__).parents[1]
KERNEL = {"kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}}


@pytest.fixture
def small_book(tmp_path):
    shutil.copy(ROOT / "_config.yml", tmp_path)
    for name in ("_ext", "_static"):
        shutil.copytree(ROOT / "book" / name, tmp_path / "book" / name)
    (tmp_path / "_toc.yml").write_text("format: jb-book\nroot: notebooks/one\n")
    for name in ("notebooks", "src", "data"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "value.txt").write_text("good")
    (tmp_path / "notebooks" / "exercises").mkdir()
    return tmp_path


def write_chapter(root, code, prose=""):
    notebook = jupytext.reads(
        f"# %% [markdown]\n# # One\n# {prose}\n\n# %%\n{code}\n", "py:percent"
    )
    notebook.metadata.update(KERNEL)
    jupytext.write(notebook, root / "notebooks" / "one.py", fmt="py:percent")
    jupytext.write(notebook, root / "notebooks" / "one.ipynb")


def builds(root):
    command = [Path(sys.executable).with_name("jupyter-book"), "build", root]
    return subprocess.run(command, capture_output=True, check=False).returncode == 0


@pytest.mark.parametrize("folder", ["src", "data"])
def test_a_changed_input_reruns_the_cells_and_a_failure_stays_red(small_book, folder):
    write_chapter(small_book, f"assert open('../{folder}/value.txt').read() == 'good'")
    assert builds(small_book)
    (small_book / folder / "value.txt").write_text("bad")
    assert not builds(small_book)
    assert folder == "data" or not builds(small_book)


def test_a_warning_stays_red(small_book):
    write_chapter(small_book, "1", prose="[a dead link](nowhere.md)")
    assert not builds(small_book) and not builds(small_book)


def test_an_edit_to_one_file_of_a_pair_is_red(small_book):
    write_chapter(small_book, "1")
    with (small_book / "notebooks" / "one.py").open("a") as file:
        file.write("2\n")
    assert not builds(small_book)


def test_an_address_turns_the_launch_buttons_on_once_the_colab_cell_is_there(small_book):
    address, config = "https://github.com/example/book", small_book / "_config.yml"
    config.write_text(config.read_text("utf-8").replace('url: ""', f"url: {address}"), "utf-8")
    write_chapter(small_book, "1")
    assert not builds(small_book)
    write_chapter(small_book, f'address = "{address}"')
    assert builds(small_book)
    page = (small_book / "_build" / "html" / "notebooks" / "one.html").read_text("utf-8")
    assert "colab.research.google.com/github/example/book/blob/main/notebooks/one.ipynb" in page
    assert "mybinder.org/v2/gh/example/book/main" in page
