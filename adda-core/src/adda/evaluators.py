"""For authors of evaluators, and of readers and exporters of other programs' data."""

from adda.api.evaluator import Description, Evaluator, Lookup, Match
from adda.api.formats import Columns, Exporter, Reader
from adda.study.sources import Revision, Sources

__all__ = ["Columns", "Description", "Evaluator", "Exporter", "Lookup", "Match", "Reader", "Revision", "Sources"]
