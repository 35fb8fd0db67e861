"""Options that several commands share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from samevoice.encoders import Encoder

CorpusArgument = Annotated[
    Path,
    typer.Argument(help="A folder per speaker, a LibriSpeech or Kaldi folder, or a CSV manifest."),
]
EncoderOption = Annotated[
    str | None,
    typer.Option(
        "--encoder",
        metavar="NAME_OR_FOLDER",
        help="handcrafted, ge2e, ecapa-small, ecapa-voxceleb, xvector-voxceleb, wavlm-sv or a "
        "model folder. Default: ecapa-voxceleb, or ge2e when that cannot be had.",
    ),
]
DatabaseEncoderOption = Annotated[
    str | None,
    typer.Option(
        "--encoder",
        metavar="NAME_OR_FOLDER",
        help="Default: the voice database's own, or else ge2e. A database refuses other weights.",
    ),
]
SkipBadOption = Annotated[
    bool, typer.Option("--skip-bad", help="List the unusable clips and go on without them.")
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]


def chosen_encoder(name: str | None) -> "Encoder":
    from samevoice.encoders import default_encoder, load_encoder

    return default_encoder() if name is None else load_encoder(name)
