"""Core's own entry point."""

from adda.api.executor import Executor
from adda.meter.local import Local
from adda.plan.hooks import hookimpl


@hookimpl
def adda_executors() -> list[Executor]:
    return [Local()]
