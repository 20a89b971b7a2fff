"""adda: LLM agents carry out a design study.

`__init__.pyi` lists the names that users and plugins need. Each loads on first use, so importing adda is cheap.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
