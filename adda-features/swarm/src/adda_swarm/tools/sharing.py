"""Notes and skills."""

import re
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Annotated, TypeVar

from pydantic import Field

from adda import Context, Refusal, tool
from adda.events import Event
from adda.features import Text
from adda.formatting import did_you_mean
from adda.system import replace_file
from adda_swarm.commons.members import Member, lab_of
from adda_swarm.events import NoteShared, SkillShared
from adda_swarm.settings import swarm_of

S = TypeVar("S", NoteShared, SkillShared)


@dataclass
class Shared:
    """The notes and skills that agents have shared, by id."""

    notes: dict[str, NoteShared] = field(default_factory=dict)
    skills: dict[str, SkillShared] = field(default_factory=dict)

    def apply(self, event: Event) -> None:
        if event.kind == NoteShared.kind:
            note = NoteShared.of(event)
            self.notes[note.id] = note
        elif event.kind == SkillShared.kind:
            skill = SkillShared.of(event)
            self.skills[skill.id] = skill


def _visible(ctx: Context, shared: dict[str, S]) -> dict[str, S]:
    member = Member.of(ctx)
    return {name: each for name, each in shared.items() if member.sees(each.creator, each.lab)}


def list_notes(ctx: Context) -> str:
    notes = list(_visible(ctx, ctx.record.fold(Shared).notes).values())[-40:]
    return "\n".join(f"{note.id} by {note.creator}: {note.title}" for note in notes)


def list_skills(ctx: Context) -> str:
    skills = list(_visible(ctx, ctx.record.fold(Shared).skills).values())[-40:]
    return "\n".join(f"{each.id} by {each.creator}: {each.name}. {each.gist}" for each in skills)


@tool(to=["swarm_worker", "coordinator"])
def WriteNote(ctx: Context, title: Annotated[Text, Field(max_length=200)], text: Text) -> str:
    """Tell your lab what you learnt, citing attempts by id."""
    member, name, title = Member.of(ctx), f"N{len(ctx.record.fold(Shared).notes) + 1}", " ".join(title.split())
    swarm, lab = swarm_of(ctx.study), member.labs[0]
    peers = [agent for agent in swarm.workers if agent != member.name and lab_of(agent, swarm, member.standings) == lab]
    event = ctx.append(NoteShared(name, member.name, lab, title, text, peers))
    created = datetime.fromtimestamp(event.time, UTC).isoformat(timespec="seconds")
    page = f"---\ncreator: {member.name}\ncreated: {created}\n---\n\n# {title}\n\n{text}\n"
    replace_file(ctx.run_dir / "swarm/notes" / f"{name}.md", page)
    return f"{name} is shared."


@tool(to=["swarm_worker", "coordinator"])
def ReadNotes(ctx: Context, ids: Annotated[list[str] | None, "Without any, lists the titles."] = None) -> str:
    """Read your lab's notes."""
    notes = _visible(ctx, ctx.record.fold(Shared).notes)
    for name in (name for name in ids or () if name not in notes):
        raise Refusal(f'"{name}" is no note that you can see. Leave ids out to list them.')
    read = ("{id} by {creator}: {title}\n{text}".format(**vars(notes[name])) for name in ids or ())
    return "\n\n".join(read) or list_notes(ctx) or "There are no notes yet."


@tool(to=["swarm_worker"])
def ShareSkill(ctx: Context, folder: Annotated[str, "One of yours, with a SKILL.md that says how to use it."]) -> str:
    """Share a reusable script with your lab."""
    from adda_swarm.repository import files_in, repository

    path, member = (ctx.folder / folder).resolve(), Member.of(ctx)
    files = files_in(path) if ctx.folder.resolve() in path.parents and re.fullmatch(r"\w[\w-]*", path.name) else {}
    if "SKILL.md" not in files:
        raise Refusal(f'"{folder}" is no plainly named folder of yours with a SKILL.md in it. Write one first.')
    name = f"K{len(ctx.record.fold(Shared).skills) + 1}"
    with repository(ctx.run_dir) as repo:
        repo.move(f"skill-{name}", commit := repo.commit(files, None, member.name, path.name))
        repo.check_out(commit, ctx.run_dir / "swarm/skills" / path.name)
    gist = " ".join(files["SKILL.md"].read_text("utf-8", "replace").split())[:200]
    ctx.append(SkillShared(name, path.name, member.name, member.labs[0], commit, gist))
    return f"{name} is shared."


@tool(to=["swarm_worker"])
def UseSkill(ctx: Context, skill: Annotated[str | None, "An id such as K1. Without one, lists them."] = None) -> str:
    """Copy one of your lab's skills into your folder."""
    from adda_swarm.repository import SKILLS, remove, repository

    skills = _visible(ctx, ctx.record.fold(Shared).skills)
    if not skill:
        return list_skills(ctx) or "There are no skills yet."
    if skill not in skills:
        raise Refusal(f'"{skill}" is no skill that you can see. {did_you_mean(skill, skills)}')
    target = ctx.folder / SKILLS / skills[skill].name
    with repository(ctx.run_dir) as repo:
        remove(target if target.parent.is_dir() and not target.parent.is_symlink() else target.parent)
        repo.check_out(skills[skill].commit, target)
    guide = (target / "SKILL.md").read_text("utf-8", "replace")
    return f"It is in {target.relative_to(ctx.folder)}/, which is never submitted.\n{guide}"
