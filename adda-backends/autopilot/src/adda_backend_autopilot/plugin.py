"""The entry point, and the backend that gives each role its policy."""

from collections.abc import Awaitable, Callable, Mapping, Sequence

from adda import Finding, Study, hookimpl
from adda.backends import Backend, Seat, Session
from adda_backend_autopilot import judges, specialists
from adda_backend_autopilot.strategizer import lead

_POLICIES: Mapping[str, Callable[[Session], Awaitable[None]]] = {
    "strategizer": lead,
    "implementer": specialists.search,
    "datagenerator": specialists.repeat_the_best,
    "literature_reviewer": specialists.decline_to_read,
    "critic": judges.criticise,
    "referee": judges.referee,
    "statement_reviewer": judges.leave_the_brief_unread,
}
# By tool, the arguments that the policies always give. A gate may add others, which rules cannot make up.
_ARGUMENTS = {
    "Delegate": ("target", "intent", "hypothesis_ids"),
    "Done": ("summary", "least_sure", "friction"),
    "Evaluate": ("designs",),
    "HypothesisPropose": ("statement", "prediction", "falsification_criterion"),
    "HypothesisUpdate": ("hypothesis_id", "status", "comment"),
    "MilestoneSet": ("milestone_id", "status", "note"),
    "Report": ("summary", "least_sure", "friction"),
    "Ruling": ("sound", "reason"),
    "Search": ("evaluations",),
    "Verdict": ("verdict", "findings"),
    "WriteCell": ("name", "kind", "source"),
}
_USE_A_MODEL = "or use a backend with a model, such as --backend claude."


class Autopilot(Backend):
    """Plays each role of the default graph by a fixed policy."""

    name = "autopilot"
    default_model = "rules"
    takes_model = False
    keeps_to_budget = True

    async def check(self, study: Study, seats: Sequence[Seat]) -> list[Finding]:
        findings = []
        if strangers := [seat.agent for seat in seats if seat.agent not in _POLICIES]:
            problem = f"Autopilot plays the default graph's roles, and has no policy for {', '.join(strangers)}."
            findings.append(Finding(problem, f"Use `graph: default`, {_USE_A_MODEL}"))
        examples = {"design_space": "{x: {low: 0, high: 1}}", "objective": "{column: y, direction: min}"}
        searching = any(seat.agent in ("strategizer", "implementer") for seat in seats)
        for key, example in examples.items():
            spanned = key == "design_space" and "lookup" in study.config.evaluator.kinds
            if searching and not getattr(study.config, key) and not spanned:
                problem = f"Autopilot cannot read the brief, and config.yaml has no {key}."
                findings.append(Finding(problem, f"Add one, such as `{key}: {example}`, {_USE_A_MODEL}"))
        if searching and not study.config.evaluator.kinds:
            problem = "Autopilot cannot write an evaluator, and config.yaml has none."
            findings.append(Finding(problem, f"Add `evaluator.entrypoint` or `evaluator.lookup`, {_USE_A_MODEL}"))
        if any(seat.agent == "implementer" and not seat.holds("Search") for seat in seats):
            findings.append(Finding("Autopilot needs the feature search.", f"Turn it on, {_USE_A_MODEL}"))
        for tool in (tool for seat in seats for tool in seat.tools if tool.name in _ARGUMENTS):
            if unknown := [name for name in tool.parameters.get("required", ()) if name not in _ARGUMENTS[tool.name]]:
                problem = f"A gate makes {tool.name} need {', '.join(unknown)}, which autopilot has no rule for."
                findings.append(Finding(problem, f"Give it a default, or leave that gate out, {_USE_A_MODEL}"))
        return findings

    def caveat(self, seats: Sequence[Seat]) -> str | None:
        positions = {seat.position for seat in seats}
        if {"entry", "reviewer"} <= positions:
            return "Rules, not a model, ran and reviewed this study. Nobody read the brief: only config.yaml counted."
        if "reviewer" in positions:
            return "Rules, not a model, reviewed this run. Nobody read the summary, or checked it against the brief."
        return f"Rules that cannot read the brief, not a model, played {', '.join(seat.agent for seat in seats)}."

    async def run(self, session: Session) -> None:
        await _POLICIES[session.seat.agent](session)


@hookimpl
def adda_backends() -> list[Backend]:
    return [Autopilot()]
