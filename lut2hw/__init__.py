"""Tiny classifiers as hardware: train or import, compile, verify, prove and count.

Each command of the CLI is one function. `__init__.pyi` lists the names, and each is imported when
it is first used.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
