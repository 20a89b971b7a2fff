"""`get_evaluator()`, for the code that agents write. Standard library only."""

import json
import os
import socket
from collections.abc import Iterable, Mapping
from typing import Any

SOCKET_VARIABLE = "ADDA_EVALUATOR_SOCKET"
TOKEN_VARIABLE = "ADDA_EVALUATOR_TOKEN"


class EvaluationFailed(Exception):
    """An evaluation was refused, or gave no outputs."""


class Outputs(dict[str, Any]):
    """One evaluation's outputs. It is empty if `state` is not "ok", and `reason` then says why."""

    def __init__(self, evaluation_id: str | None, state: str, reason: str | None, outputs: Mapping[str, Any]) -> None:
        super().__init__(outputs)
        self.id, self.state, self.reason = evaluation_id, state, reason

    def checked(self) -> "Outputs":
        if self.state != "ok":
            raise EvaluationFailed(f"{self.id or 'The design'} has no outputs ({self.state}): {self.reason}")
        return self

    def __missing__(self, name: str) -> Any:
        raise KeyError(f"{name!r} is not among the outputs {list(self.checked())}")


class MeteredEvaluator:
    def __init__(self, path: str, token: str) -> None:
        self._path, self._token = path, token

    def __call__(self, design: Mapping[str, Any] | None = None, /, **inputs: Any) -> Outputs:
        """Evaluate one design. Raises `EvaluationFailed` if it gives no outputs."""
        return self.map([{**(design or {}), **inputs}])[0].checked()

    def map(self, designs: Iterable[Mapping[str, Any]], *, replicate: bool = False) -> list[Outputs]:
        """Evaluate a batch, in parallel. A design that failed, or was past the limit, gives an empty dict."""
        request = {"token": self._token, "designs": list(designs), "replicate": replicate}
        with socket.socket(socket.AF_UNIX) as connection, connection.makefile("rb") as replies:
            connection.connect(self._path)
            connection.sendall(json.dumps(request, default=_plain).encode() + b"\n")
            reply = json.loads(replies.readline() or '{"refused": "adda closed the connection."}')
        if "refused" in reply:
            raise EvaluationFailed(reply["refused"])
        return [Outputs(*row) for row in reply["rows"]]


def _plain(value: Any) -> Any:
    """NumPy's numbers and pandas' rows are not JSON as they are."""
    return dict(value) if hasattr(value, "keys") else value.tolist() if hasattr(value, "tolist") else float(value)


def get_evaluator() -> MeteredEvaluator:
    """The study's evaluator. Every call is charged to the budget and put on the record."""
    if SOCKET_VARIABLE not in os.environ:
        raise EvaluationFailed(
            "No evaluations can be made from here: only the code of an agent that holds Evaluate may make them. "
            "Read those on the record with adda.load_run(...).evaluations()."
        )
    return MeteredEvaluator(os.environ[SOCKET_VARIABLE], os.environ[TOKEN_VARIABLE])
