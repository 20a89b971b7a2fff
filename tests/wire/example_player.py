"""Plays studies/example_study as a careful model would, reading only what adda sends."""

import re

INTERVIEW = {"least_sure": "Whether a better basin exists.", "friction": "nothing"}
SEARCH = {
    "space": {name: {"low": -5, "high": 5} for name in ("x1", "x2")},
    "objective": {"column": "y", "direction": "min"},
}


def play_the_example(request):
    if "Done" in request.tools:
        return _lead(request)
    if "Search" in request.tools:
        if not request.history:
            return [("Search", {"evaluations": 20, "explore": "FALSIFY" in request.opening, **SEARCH})]
        best = re.search(r"best of this search: (.*)", request.history[-1].result)[1]
        return [("Report", {"summary": f"The best is {best}", **INTERVIEW})]
    if "Verdict" in request.tools:
        return [("Verdict", {"verdict": "PASS", "findings": []})]
    if "Ruling" in request.tools:
        return [("Ruling", {"sound": True, "reason": "A second search tried to break it."})]
    return [("StatementReview", {"gaps": []})]


def _lead(request):
    if request.turns == 0:
        claim = {"statement": "y comes close to 0.", "prediction": "y < 0.01", "falsification_criterion": "No such y."}
        search = {"target": "implementer", "intent": "Minimise y with 20 evaluations.", "hypothesis_ids": ["H1"]}
        notes = {"engage": "Find the argmin.", "doubt": "Another basin.", "oracle": "It is the user's function."}
        return [
            *(("MilestoneSet", {"milestone_id": name, "status": "DONE", "note": note}) for name, note in notes.items()),
            ("HypothesisPropose", claim | {"check": {"statistic": "min", "column": "y", "op": "<", "value": 0.01}}),
            ("Delegate", search),
            ("Delegate", search | {"intent": "Look elsewhere with 20 evaluations.", "is_falsification_attempt": True}),
            ("Query", {"sort_by": "y", "limit": 1}),
        ]
    best = next(step.result for step in request.history if step.tool == "Query").splitlines()[1]
    done = ("Done", {"summary": f"The lowest y found: {best}", "headline": best.split()[0], **INTERVIEW})
    if request.turns > 1:
        return [done]
    verdict = {"hypothesis_id": "H1", "status": "SUPPORTED", "comment": "It held.", "evidence": ["D001", "D002"]}
    method = {"name": "method", "kind": "markdown", "source": "Two searches; the second explored."}
    return [("HypothesisUpdate", verdict), ("WriteCell", method), done]
