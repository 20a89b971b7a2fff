"""For testing plugins and studies with no model."""

from adda.testing.backend_contract import BackendContract, ModelContract
from adda.testing.scripted import Player, ScriptedBackend
from adda.testing.studies import make_study

__all__ = ["BackendContract", "ModelContract", "Player", "ScriptedBackend", "make_study"]
