"""Multi-class ROC analysis: curves, intervals, bands, tests and figures.

Public names load on first use. `__init__.pyi` lists them, for this loader and for type checkers alike.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
