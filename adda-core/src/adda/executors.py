"""For authors of executors: where the evaluator's workers run."""

from adda.api.executor import Channel, Executor, Launch, WorkerLost
from adda.errors import RunError
from adda.meter.local import LocalProcess

__all__ = ["Channel", "Executor", "Launch", "LocalProcess", "RunError", "WorkerLost"]
