"""Importing libraries that are optional, or noisy when they load."""

import importlib
import warnings
from types import ModuleType

from samevoice.errors import ModelUnavailableError


def import_quietly(name: str) -> ModuleType:
    """Import pyworld or webrtcvad without their warning about pkg_resources."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", message=".*pkg_resources.*")
        return importlib.import_module(name)


def import_extra(name: str, extra: str) -> ModuleType:
    """Import an optional library, or say which extra installs it."""
    try:
        return importlib.import_module(name)
    except ModuleNotFoundError as error:
        raise ModelUnavailableError(
            f'{error.name} is not installed. In your clone, run: pip install ".[{extra}]"'
        ) from error
