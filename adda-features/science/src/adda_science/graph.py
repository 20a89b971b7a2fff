"""The default graph: a strategizer and four specialists."""

from adda import Agent, Edge, Graph
from adda_science.prompts import prompt

_HANDS_ON = ("Evaluate", "RunPython", "Bash", "Write", "Edit")


def default_graph() -> Graph:
    """The graph named "default". `renamed` and `with_prompt` make variants of it."""

    def joined(*names: str) -> str:
        return "\n\n".join(map(prompt, names))

    specialists = [
        Agent("implementer", joined("implementer", "worker", "evaluating"), _HANDS_ON),
        Agent("datagenerator", joined("datagenerator", "worker", "evaluating"), _HANDS_ON),
        Agent("literature_reviewer", joined("literature_reviewer", "worker")),
        Agent("critic", prompt("critic"), ("RunPython",)),
    ]
    return Graph(
        "default",
        [Agent("strategizer", prompt("strategizer")), *specialists],
        entry="strategizer",
        edges=[Edge("strategizer", specialist.name) for specialist in specialists],
        reviewer="critic",
        features=(
            "review_statement",
            "hypothesis_ledger",
            "verdict_validator",
            "milestones_enabled",
            "science_monitor",
            "pipeline_deliverable",
            "search",
            "doe_playbook",
            "literature",
            "f3dasm_api",
            "agent_evaluators",
            "honor_system",
        ),
    )
