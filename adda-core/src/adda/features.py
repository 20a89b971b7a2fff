"""For authors of tools and features that do more than `import adda` allows."""

from adda.api.context import Batch, Delegated, MeterAccess, Proposer
from adda.api.declarations import Tool, dependants_of
from adda.errors import DesignRefused
from adda.plan.arguments import Text
from adda.sandbox.sandbox import Confined

__all__ = [
    "Batch",
    "Confined",
    "Delegated",
    "DesignRefused",
    "MeterAccess",
    "Proposer",
    "Text",
    "Tool",
    "dependants_of",
]
