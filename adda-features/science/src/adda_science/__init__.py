"""adda's default graph: the charter, hypotheses, the critic and the notebook.

These names are for plugins that build on it.
"""

from adda_science.graph import default_graph
from adda_science.hypotheses.check import Check
from adda_science.hypotheses.ledger import Hypothesis, Ledger, is_attack
from adda_science.hypotheses.verdicts import objection_to
from adda_science.literature.feature import LITERATURE
from adda_science.prompts import prompt
from adda_science.referee import standing_objection

__all__ = [
    "LITERATURE",
    "Check",
    "Hypothesis",
    "Ledger",
    "default_graph",
    "is_attack",
    "objection_to",
    "prompt",
    "standing_objection",
]
