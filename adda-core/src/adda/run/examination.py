"""What `doctor` and `verify` find."""

from dataclasses import dataclass, field
from typing import Any

from adda.errors import Finding


@dataclass
class Examination:
    """`checked` says what was looked at, by subject. `plan` is what a run would obey; only doctor gives it."""

    findings: list[Finding] = field(default_factory=list)
    checked: dict[str, str] = field(default_factory=dict)
    plan: dict[str, Any] | None = None

    @property
    def ok(self) -> bool:
        return not self.findings
