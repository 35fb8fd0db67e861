"""A Sphinx extension that keeps a broken or stale book from building, whatever the flags."""

import hashlib
import shutil
from importlib.metadata import distributions
from pathlib import Path

import jupytext
from sphinx.application import Sphinx
from sphinx.config import Config
from sphinx.environment import BuildEnvironment
from sphinx.errors import ExtensionError


def cells(path: Path) -> list[tuple[str, str, list[str]]]:
    """What the two files of a pair must agree on."""
    return [
        (cell.cell_type, cell.source.strip(), cell.metadata.get("tags", []))
        for cell in jupytext.read(path).cells
    ]


def check_pairs(folder: Path) -> None:
    for stem in sorted({path.stem for path in [*folder.glob("*.py"), *folder.glob("*.ipynb")]}):
        script, notebook = folder / f"{stem}.py", folder / f"{stem}.ipynb"
        if not (script.exists() and notebook.exists() and cells(script) == cells(notebook)):
            raise ExtensionError(
                f"{script.name} and {notebook.name} are out of step. "
                "Run `make notebooks` (jupytext --sync) to update the older one."
            )


def inputs_hash(root: Path) -> str:
    """Changes when anything that a chapter reads does: the package, the data or a library."""
    libraries = sorted(f"{library.name} {library.version}" for library in distributions())
    digest = hashlib.sha256("\n".join(libraries).encode())
    for path in sorted([*root.glob("src/**/*"), *root.glob("data/**/*")]):
        if path.is_file() and "__pycache__" not in path.parts:
            digest.update(path.relative_to(root).as_posix().encode() + path.read_bytes())
    return digest.hexdigest()[:16]


def prepare(app: Sphinx, config: Config) -> None:
    app.warningiserror = True
    root = Path(app.srcdir)
    check_pairs(root / "notebooks")
    cache = Path(app.outdir).parent / "executed" / inputs_hash(root)
    for stale in set(cache.parent.glob("*")) - {cache}:
        shutil.rmtree(stale)
    config.nb_execution_cache_path = str(cache)


def read_everything(app: Sphinx, env: BuildEnvironment, *changes: set[str]) -> list[str]:
    """Sphinx warns only about pages that it reads, so a second build must read them all too."""
    return sorted(env.found_docs)


def setup(app: Sphinx) -> dict:
    app.connect("config-inited", prepare)
    app.connect("env-get-outdated", read_everything)
    return {"parallel_read_safe": True}
