"""The entry point."""

from adda import Evaluator, hookimpl
from adda_evaluators.entrypoint import Entrypoint


@hookimpl
def adda_evaluators() -> list[Evaluator]:
    return [Entrypoint()]
