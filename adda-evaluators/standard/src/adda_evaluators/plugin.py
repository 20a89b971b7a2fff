"""The entry point."""

from adda import Evaluator, Feature, hookimpl
from adda_evaluators.agent_written import AGENT_EVALUATORS
from adda_evaluators.entrypoint import Entrypoint
from adda_evaluators.honor import HONOR_SYSTEM
from adda_evaluators.lookup import TableLookup


@hookimpl
def adda_evaluators() -> list[Evaluator]:
    return [Entrypoint(), TableLookup()]


@hookimpl
def adda_features() -> list[Feature]:
    return [AGENT_EVALUATORS, HONOR_SYSTEM]
