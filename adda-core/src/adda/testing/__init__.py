"""For testing plugins and studies with no model."""

from adda.testing.scripted import Player, ScriptedBackend
from adda.testing.studies import make_study

__all__ = ["Player", "ScriptedBackend", "make_study"]
