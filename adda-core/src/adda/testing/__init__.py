"""For testing plugins and studies with no model."""

from adda.testing.backend_contract import BackendContract, ModelContract
from adda.testing.evaluator_contract import EvaluatorContract
from adda.testing.executor_contract import ExecutorContract
from adda.testing.optimiser_contract import OptimiserContract
from adda.testing.scripted import Player, ScriptedBackend
from adda.testing.studies import make_study

__all__ = [
    "BackendContract",
    "EvaluatorContract",
    "ExecutorContract",
    "ModelContract",
    "OptimiserContract",
    "Player",
    "ScriptedBackend",
    "make_study",
]
