"""Trials, scores and error rates. Nothing here needs torch."""

import lazy_loader

# The names are in __init__.pyi. Each loads on first use, so `samevoice score` needs no pandas.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
