"""The review of the problem statement before the run. It is advice, and never blocks."""

from typing import Any, Literal, get_args

from pydantic import BaseModel, ConfigDict, Field

from adda import Agent, Context, Feature, Gate, Record, tool
from adda_science.events import StatementReviewed
from adda_science.markup import literal
from adda_science.prompts import prompt

Element = Literal["objective", "design space", "success criteria", "validity", "deliverables"]
REPORT = "problem_statement_review.md"


class Settings(BaseModel):
    model_config = ConfigDict(defer_build=True)

    review_statement: bool = Field(True, description="Review the brief before the run. It is only advice.")


class Gap(BaseModel):
    element: Element
    problem: str
    question: str = ""


@tool
def StatementReview(ctx: Context, gaps: list[Gap], comment: str = "") -> str:
    """Give your review. An empty list means that the brief is well posed."""
    ctx.finish({"gaps": [gap.model_dump() for gap in gaps], "comment": comment})
    return "Recorded."


async def _review(ctx: Context) -> str | None:
    if ctx.record.every(StatementReviewed):
        return None
    answer = await ctx.consult("statement_reviewer", "Review this problem statement.")
    unstructured: dict[str, Any] = {"gaps": None, "comment": answer or "The reviewer did not answer."}
    review = answer if isinstance(answer, dict) else unstructured
    gaps = review["gaps"] or []
    line = f"The brief has gaps ({', '.join(gap['element'] for gap in gaps)}): see {REPORT}" if gaps else ""
    ctx.append(StatementReviewed(review["gaps"], review["comment"], line))
    left = [gap for gap in gaps if not (gap["question"] and await ctx.clarify(gap["question"]))]
    if not left:
        return None
    listed = "".join(f"\n- {gap['element']}: {gap['problem']}" for gap in left)
    return f"The problem statement has gaps. Make sensible assumptions, and state them in your summary:{listed}"


def _report(record: Record) -> str:
    review = next(iter(record.every(StatementReviewed)), None)
    lines = ["# Review of the problem statement", "", "This is advice. It does not stop the run.", ""]
    if review is None:
        return "\n".join([*lines, "The review has not finished.\n"])
    lines += [literal(review.comment), ""] if review.comment else []
    for element in get_args(Element) if review.gaps is not None else ():
        found = [f"{gap['problem']} {gap['question']}" for gap in review.gaps or () if gap["element"] == element]
        lines.append(f"- **{element.capitalize()}:** {literal(' '.join(found)) or 'no gap found.'}")
    for question, answer in record.outcome.clarifications:
        lines += ["", f"**Asked:** {literal(question)} **Answer:** {literal(answer)}"]
    return "\n".join(lines) + "\n"


_REVIEWER = Agent("statement_reviewer", prompt("statement_reviewer"), (StatementReview,))
REVIEW_STATEMENT = Feature(
    "review_statement",
    purpose="A review of the brief before the run. It is advice.",
    gates=(Gate("statement review", "start", _review, "note", advisor=_REVIEWER),),
    views={REPORT: _report},
    config=Settings,
    applies=lambda study: study.settings(Settings).review_statement,
)
