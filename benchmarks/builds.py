"""How long the book takes to build, and its chapters to run."""

import shutil
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import jupytext
from jupyter_cache import get_cache

from benchmarks.timing import SCRIPTS, process

HEADER = "| Job | Time |\n|---|---|"

_ROOT = Path(__file__).parents[1]


def _build(root: Path) -> str:
    started = time.perf_counter()
    process(SCRIPTS / "jupyter-book", "build", root)()
    return f"{time.perf_counter() - started:.0f} s"


def book() -> Iterator[str]:
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder, "book")
        shutil.copytree(
            _ROOT, root, ignore=shutil.ignore_patterns(".*", "_build", "work", "wheels")
        )
        yield f"| Cold build of the whole book | {_build(root)} |"

        (cache,) = root.glob("_build/executed/*")
        records = get_cache(cache).list_cache_records()
        runs = sorted((run.data["execution_seconds"], Path(run.uri)) for run in records)
        (quickest, _), (slowest, chapter) = runs[0], runs[-1]
        yield f"| One chapter, top to bottom in a new kernel | {quickest:.0f} to {slowest:.0f} s |"

        for path in (chapter, chapter.with_suffix(".py")):
            notebook = jupytext.read(path)
            next(cell for cell in notebook.cells if cell.cell_type == "code").source += "\n# edited"
            jupytext.write(notebook, path)
        yield f"| Rebuild after editing the slowest chapter, {chapter.stem[:2]} | {_build(root)} |"
