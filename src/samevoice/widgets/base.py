"""One implementation for a live notebook and for a static page with no kernel or network."""

import base64
import io
import json
import uuid
from pathlib import Path
from typing import Any

import anywidget
import numpy as np
from matplotlib.image import imsave
from numpy.typing import ArrayLike

from samevoice import audio, palette

_COLOURS = (
    f".sv {{ --target: {palette.TARGET}; --nontarget: {palette.NONTARGET}; "
    f"--false-accept: {palette.FALSE_ACCEPT}; --false-reject: {palette.FALSE_REJECT}; }}\n"
)


def _static(name: str) -> str:
    return (Path(__file__).parent / "static" / name).read_text(encoding="utf-8")


def module(name: str) -> str:
    """A widget's ES module: the shared helpers, then its own file."""
    return _static("shared.js") + _static(name)


def data_url(content: bytes, media_type: str) -> str:
    """Bytes as an address that needs no request."""
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"


def image_url(
    values: np.ndarray, colours: str, low: float | None = None, high: float | None = None
) -> str:
    """A matrix as a PNG inside the page, one pixel a cell."""
    buffer = io.BytesIO()
    imsave(buffer, values, cmap=colours, vmin=low, vmax=high)
    return data_url(buffer.getvalue(), "image/png")


def audio_url(wave: ArrayLike) -> str:
    """A wave as a small MP3 inside the page."""
    return data_url(audio.to_mp3(audio.as_wave(wave)), "audio/mpeg")


class Widget(anywidget.AnyWidget):
    """An anywidget that also offers itself as plain HTML. Jupyter prefers the live form."""

    _css = _COLOURS + _static("widgets.css")

    def to_html(self) -> str:
        """A self-contained HTML fragment that shows the widget in its present state."""
        names = set(self.trait_names(sync=True)) - set(anywidget.AnyWidget.class_trait_names())
        state = {name: getattr(self, name) for name in sorted(names) if not name.startswith("_")}
        payload = json.dumps({"module": self._esm, "state": state}, separators=(",", ":"))
        escaped = payload.replace("<", "\\u003c")
        element = f"sv-{uuid.uuid4().hex}"
        return (
            f'<div id="{element}"><style>{self._css}</style>'
            f'<script type="application/json">{escaped}</script></div>'
            f'<script type="module">{_static("standalone.js")}mount("{element}");</script>'
        )

    def _repr_mimebundle_(self, **options: Any) -> tuple[dict, dict]:
        data, metadata = super()._repr_mimebundle_(**options) or ({}, {})
        return data | {"text/html": self.to_html(), "text/plain": repr(self)}, metadata

    def __repr__(self) -> str:
        return f"<{type(self).__name__} widget>"
