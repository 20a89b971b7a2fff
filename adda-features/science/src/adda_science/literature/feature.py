"""The literature reviewer's tools, and the gates on citations."""

import asyncio
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from adda import Context, Feature, Gate, Refusal, Section, tool
from adda.features import Text
from adda.formatting import did_you_mean
from adda_science.events import SourceRetrieved
from adda_science.literature.documents import FOLDER, files_on, read_documents
from adda_science.literature.sources import Sources
from adda_science.prompts import prompt
from adda_science.ranking import ranked

REVIEWER = "literature_reviewer"
_HITS = 8
_CITING = {"Report": "summary", "Done": "summary", "WriteCell": "source", "HypothesisUpdate": "comment"}
Catalogue = Literal["openalex", "arxiv"]


class Literature(BaseModel):
    model_config = ConfigDict(extra="forbid", defer_build=True)

    online: tuple[Catalogue, ...] = Field(
        (), description="`openalex`, `arxiv` or both. Queries then leave the machine."
    )


class Settings(BaseModel):
    model_config = ConfigDict(defer_build=True)

    literature: Literature = Field(default_factory=Literature, description="Sources besides the `literature/` folder.")


def _online(ctx: Context) -> tuple[Catalogue, ...]:
    return ctx.study.settings(Settings).literature.online


def _shown(ctx: Context, address: str, title: str, page: int, text: str) -> str:
    """Puts it on the record, and gives its citation."""
    name = ctx.record.fold(Sources).id_for(address)
    ctx.append(SourceRetrieved(name, address, title, page, text))
    return f"[{name} p.{page}]" if address == title else f"[{name}]"


@tool(to=[REVIEWER])
async def SearchLiterature(
    ctx: Context,
    query: Annotated[Text, "A few keywords."],
    where: Annotated[Literal["study", "openalex", "arxiv"], "Your opening message says which are open."] = "study",
    page: Annotated[int, "2 gives the next results.", Field(ge=1, le=100)] = 1,
) -> str:
    """Find the passages, or the abstracts, that best match."""
    if where != "study":
        if where not in _online(ctx):
            raise Refusal(f"This study does not allow queries to {where}. {_briefing(ctx)}")
        from adda_science.literature.catalogues import search

        papers = [(paper, paper.abstract[:1200] or "(no abstract)") for paper in await search(ctx, where, query, page)]
        hits = [f"{_shown(ctx, p.address, p.title, 1, text)} {p.title} {p.address}\n{text}" for p, text in papers]
        return "\n\n".join(hits) or "Nothing matches. Try fewer words."
    documents = await read_documents(ctx)
    if unread := [f"{each.name} ({each.problem[-150:]})" for each in documents if each.problem]:
        ctx.warn(f"These could not be read: {'; '.join(unread)}", upwards=True)
    pages = [(each.name, number, text) for each in documents for number, text in enumerate(each.pages, 1)]
    found = await asyncio.to_thread(ranked, query, [(name, text) for name, _, text in pages], _HITS, _HITS * (page - 1))
    hits = [
        f"{_shown(ctx, pages[at][0], pages[at][0], pages[at][1], text)} {pages[at][0]}\n{text}" for at, text in found
    ]
    return "\n\n".join(hits) or f"Nothing matches. {_briefing(ctx)}"


@tool(to=[REVIEWER])
async def ReadSource(
    ctx: Context, source: Annotated[str, "An id such as S1, or a file's name."], page: Annotated[int, Field(ge=1)] = 1
) -> str:
    """Read one whole page of a document in the study."""
    known, documents = ctx.record.fold(Sources), {each.name: each for each in await read_documents(ctx)}
    if source in known and known[source].address not in documents:
        return f"Only the abstract of [{source}] is available:{known[source].shown[1]}"
    name = known[source].address if source in known else f"{FOLDER}/{source.removeprefix(f'{FOLDER}/')}"
    if name not in documents:
        raise Refusal(f'There is no source "{source}". {did_you_mean(name, documents)}')
    if page > len(pages := documents[name].pages):
        raise Refusal(f"{name} has {len(pages)} pages. {documents[name].problem}")
    return f"{_shown(ctx, name, name, page, pages[page - 1])} {name}, page {page} of {len(pages)}\n{pages[page - 1]}"


def _has_sources(ctx: Context) -> str | None:
    if ctx.args["target"] != REVIEWER or files_on(ctx.study) or _online(ctx):
        return None
    return "Not delegated: there is no literature to review. The study has no documents and allows no online search."


def _cites_only_what_was_read(ctx: Context) -> str | None:
    if ctx.args.get("kind") == "code":
        return None
    text = ctx.args[_CITING[ctx.tool or ""]]
    fault = ctx.record.fold(Sources).fault_in(text, strict=ctx.seat.agent == REVIEWER)
    return fault and f"Not accepted: {fault} Cite only as a search shows, such as [S1 p.2], or remove the citation."


def _briefing(ctx: Context) -> str | None:
    names = [str(path.relative_to(ctx.study.dir)) for path in files_on(ctx.study)]
    if ctx.seat.position == "worker" and not ctx.seat.holds("SearchLiterature"):
        return None
    listed = ", ".join(names[:30]) + (f" and {len(names) - 30} more" if len(names) > 30 else "")
    lines = [f"The study's documents: {listed}."] if names else []
    lines += [f"Online search is open for: {', '.join(_online(ctx))}."] if _online(ctx) else []
    lines += [
        f"[{s.id}] is {s.title}, of which pages {sorted(s.shown)} were seen." for s in ctx.record.fold(Sources).values()
    ][-40:]
    return "\n".join(lines)


LITERATURE = Feature(
    "literature",
    purpose="Search and reading for the literature reviewer, and the check on citations.",
    tools=(SearchLiterature, ReadSource),
    sections=(Section("literature", prompt("literature"), to=[REVIEWER]),),
    gates=(
        Gate("literature sources", "Delegate", _has_sources, "hold"),
        *(Gate(f"citations in {name}", name, _cites_only_what_was_read) for name in _CITING),
    ),
    config=Settings,
    briefing=_briefing,
)
