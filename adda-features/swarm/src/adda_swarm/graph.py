"""The swarm's graph and its features."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from adda import Agent, Context, Edge, Feature, Gate, Graph, Section, Study
from adda.features import Tool
from adda_science import LITERATURE, prompt
from adda_swarm import settings
from adda_swarm.commons.members import Member
from adda_swarm.commons.standings import Standings
from adda_swarm.notices import news
from adda_swarm.tools import attempts, sharing
from adda_swarm.work import Assign, Suggest

_WORKER, _MEMBERS = ["swarm_worker"], ["swarm_worker", "coordinator"]
_ON_CODE = """\
Your folder holds your copy of the code. Edit it, and call Submit to have it graded. adda commits for you, so do not
use git. Checkout goes back to an earlier attempt."""
_FOR_THE_CRITIC = """\
Read the code in best/, and run it if that helps. A score is false if the code games the grader,
or does not do what the brief asks."""


def _grades_code(study: Study) -> bool:
    return "grader" in study.config.evaluator.kinds


async def _search(ctx: Context) -> str:
    from adda_swarm.manager import search

    return await search(ctx)


def _export(ctx: Context) -> None:
    from adda_swarm.manager import export_headline

    export_headline(ctx)


def _is_a_member(ctx: Context) -> bool:
    return ctx.seat.agent in _MEMBERS


def _digest(ctx: Context) -> str | None:
    if not _is_a_member(ctx):
        return None
    member, most, made = Member.of(ctx), settings.most_attempts(ctx), len(ctx.record.fold(Standings).real)
    files = sorted(path.name for path in ctx.folder.glob("*"))[:40]
    lines = [f"The swarm has made {made} attempts{f' of {most}' if most else ''}.", attempts.leaderboard(member, 5)]
    if (threshold := settings.swarm_of(ctx.study).stop.score_threshold) is not None:
        lines.append(f"The search ends at once if a score reaches {threshold:.12g}.")
    own = [each for each in ctx.record.delegations.values() if each.args["agent"] == member.name and each.summary]
    lines += [f"You are starting afresh. Your last session ended with: {each.summary[:1500]}" for each in own[-1:]]
    return "\n".join([*lines, f"Your folder holds: {', '.join(files)}." if files else ""]).strip()


def _shared(
    key: str, purpose: str, tools: list[Tool], advice: str, listing: Callable[[Context], str] | None = None
) -> Feature:
    def briefing(ctx: Context) -> str | None:
        return (listing(ctx) or "None yet.") if listing and _is_a_member(ctx) else None

    return Feature(key, purpose=purpose, tools=tools, sections=[Section(key, advice, _WORKER)], briefing=briefing)


FEATURES = [
    Feature(
        "swarm",
        purpose="The swarm's search, before its lead closes the run.",
        gates=[
            Gate("swarm news", "after:*", news, "note"),
            Gate("only the swarm delegates", "Delegate", lambda _: "The search is over. Close with Done."),
        ],
        on_start=_search,
        on_end=_export,
        config=settings.Settings,
        check=settings.check,
        briefing=_digest,
    ),
    Feature(
        "swarm_code",
        purpose="Submit and Checkout, where the evaluator is a grader.",
        tools=[attempts.Submit, attempts.Checkout],
        sections=[Section("code", _ON_CODE, _WORKER), Section("code", _FOR_THE_CRITIC, ["reviewer"])],
        applies=_grades_code,
        attach=attempts.checked_out,
    ),
    Feature(
        "swarm_designs",
        purpose="SubmitDesign, for any other evaluator.",
        tools=[attempts.SubmitDesign],
        applies=lambda study: not _grades_code(study),
    ),
    _shared(
        "attempts",
        "A swarm's workers see their lab's attempts.",
        [attempts.Leaderboard, attempts.ShowAttempt],
        "Leaderboard and ShowAttempt show what your lab has tried. Build on the best, and repeat no failure.",
    ),
    _shared(
        "notes",
        "A swarm's workers share notes.",
        [sharing.WriteNote, sharing.ReadNotes],
        "Read your lab's notes with ReadNotes before you choose a direction. Share what you learn with WriteNote.",
        sharing.list_notes,
    ),
    _shared(
        "skills",
        "A swarm's workers share scripts.",
        [sharing.ShareSkill, sharing.UseSkill],
        "If you write a script that others could use, share it with ShareSkill. UseSkill fetches theirs.",
        sharing.list_skills,
    ),
    Feature(
        "research",
        purpose="Literature search for a swarm's workers.",
        tools=[replace(tool, to=_WORKER) for tool in LITERATURE.tools if isinstance(tool, Tool)],
        config=LITERATURE.config,
        briefing=LITERATURE.briefing,
        applies=lambda study: settings.swarm_of(study).agents.research,
    ),
    *(
        Feature(
            f"swarm_{mode}",
            purpose=f"The coordinators' {tool.name}, in {mode} mode.",
            tools=[tool],
            applies=lambda study, mode=mode: settings.swarm_of(study).mode == mode,  # type: ignore[misc]
        )
        for mode, tool in (("advisory", Suggest), ("managed", Assign))
    ),
]


def swarm_graph() -> Graph:
    def own(name: str) -> str:
        return (Path(__file__).with_name("prompts") / f"{name}.md").read_text("utf-8")

    agents = [
        Agent("lead", own("lead")),
        Agent("swarm_worker", own("swarm_worker"), ("RunPython", "Bash", "Write", "Edit"), isolated=True),
        Agent("coordinator", own("coordinator"), isolated=True),
        Agent("critic", prompt("critic"), ("RunPython",)),
    ]
    features = [*(feature.key for feature in FEATURES), "pipeline_deliverable"]
    return Graph("swarm", agents, "lead", [Edge("lead", name) for name in _MEMBERS], "critic", features)
