"""adda: LLM agents carry out a design study.

`__init__.pyi` lists the names that a user or a simple plugin needs. Each loads on first use, so importing adda is
cheap. The rest of the public API is in a module for each audience, such as `adda.backends`: see docs/api.md.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
