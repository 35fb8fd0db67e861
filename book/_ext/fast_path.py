"""A Sphinx extension that fills the fast path with each chapter's lead figure and short lines."""

from collections.abc import Iterator

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.errors import ExtensionError
from sphinx.util.nodes import make_refnode

PAGE = "book/fast_path"

_MARK = "In short:"


def short_lines(app: Sphinx, name: str, chapter: nodes.document) -> Iterator[nodes.Node]:
    """Each section's question, as a link to it, above its answer."""
    for quote in chapter.findall(nodes.block_quote):
        if quote.astext().startswith(_MARK):
            section, question = quote.parent, nodes.strong(text=quote.parent[0].astext())
            link = make_refnode(app.builder, PAGE, name, section["ids"][0], question)
            answer = quote.astext().removeprefix(_MARK).replace("\n", " ")
            yield nodes.block_quote("", nodes.paragraph("", "", link, nodes.Text(answer)))


def lead_figure(name: str, chapter: nodes.document) -> list[nodes.Node]:
    """The first output, between the paragraph that introduces it and the one that reads it."""
    for output in chapter.findall(nodes.container):
        if "cell_output" in output["classes"]:
            siblings, place = output.parent.parent, output.parent.parent.index(output.parent)
            cell = nodes.container("", output.deepcopy(), classes=["cell"])
            return [siblings[place - 1].deepcopy(), cell, siblings[place + 1].deepcopy()]
    raise ExtensionError(f"{name} shows nothing that could lead it")


def fill(app: Sphinx, page: nodes.document, docname: str) -> None:
    if docname != PAGE:
        return
    for name in sorted(name for name in app.env.found_docs if name.startswith("notebooks/")):
        chapter = app.env.get_and_resolve_doctree(name, app.builder)
        title = nodes.title(text=app.env.titles[name].astext())
        question = nodes.paragraph("", "", chapter.next_node(nodes.strong).deepcopy())
        parts = [title, question, *lead_figure(name, chapter), *short_lines(app, name, chapter)]
        page.next_node(nodes.section).append(nodes.section("", *parts, ids=[nodes.make_id(name)]))


def setup(app: Sphinx) -> dict:
    app.connect("doctree-resolved", fill)
    return {"parallel_read_safe": True}
