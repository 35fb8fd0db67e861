"""A Sphinx extension that drops the scripts a site with no kernel has no use for."""

from docutils import nodes
from sphinx.application import Sphinx


def drop_kernel_scripts(
    app: Sphinx, page: str, template: str, context: dict, doctree: nodes.document | None
) -> None:
    """Thebe's scripts load twice and throw. Saved widget state repeats what the page holds."""

    def is_needed(script: object) -> bool:
        attributes = getattr(script, "attributes", {})
        text = f"{getattr(script, 'filename', '')} {attributes.get('body', '')}"
        return "widget-state" not in attributes.get("type", "") and "thebe" not in text.lower()

    context["script_files"][:] = filter(is_needed, context["script_files"])


def setup(app: Sphinx) -> dict:
    app.connect("html-page-context", drop_kernel_scripts, priority=900)
    return {"parallel_read_safe": True}
