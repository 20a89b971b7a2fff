"""Titles and abstracts from OpenAlex and arXiv."""

import asyncio
import os
import re
import time
from dataclasses import dataclass
from typing import Any
from xml.etree import ElementTree

import httpx2

from adda import Context, Refusal
from adda_science.events import CatalogueQueried

PER_PAGE = 8
# arXiv's terms allow one request every three seconds, and OpenAlex's a hundred a second.
_PACE = {"arxiv": 3.0, "openalex": 0.1}
_TRIES, _LONGEST_WAIT = 3, 30
_ATOM = {"": "http://www.w3.org/2005/Atom"}


@dataclass(frozen=True)
class Paper:
    address: str
    title: str
    abstract: str


async def search(ctx: Context, catalogue: str, query: str, page: int) -> list[Paper]:
    """Only the query's words are sent, so that none of it is read as an operator."""
    words = re.findall(r"[^\W_]+", query.lower())[:12]
    if not words:
        raise Refusal("The query has no words. Give a few keywords.")
    try:
        return await (_arxiv if catalogue == "arxiv" else _openalex)(ctx, words, page)
    except (ElementTree.ParseError, ValueError, KeyError, TypeError):
        raise Refusal(f"{catalogue} sent an answer that cannot be read. Go on without it.") from None


async def _openalex(ctx: Context, words: list[str], page: int) -> list[Paper]:
    fields = "id,doi,display_name,publication_year,authorships,abstract_inverted_index"
    params = {"search": " ".join(words), "per_page": PER_PAGE, "page": page, "select": fields}
    params |= {"api_key": key} if (key := os.environ.get("OPENALEX_API_KEY", "").strip()) else {}
    url = os.environ.get("OPENALEX_BASE_URL", "https://api.openalex.org")
    papers = []
    for work in (await _get(ctx, "openalex", f"{url}/works", params)).json()["results"]:
        places = {at: word for word, ats in (work.get("abstract_inverted_index") or {}).items() for at in ats}
        authors = [each["author"]["display_name"] or "" for each in work.get("authorships") or ()]
        title = _title(work["display_name"], authors, work.get("publication_year"))
        papers.append(Paper(work.get("doi") or work["id"], title, " ".join(places[at] for at in sorted(places))))
    return papers


async def _arxiv(ctx: Context, words: list[str], page: int) -> list[Paper]:
    query = " AND ".join(f"all:{word}" for word in words)
    params = {"search_query": query, "start": PER_PAGE * (page - 1), "max_results": PER_PAGE, "sortBy": "relevance"}
    url = os.environ.get("ARXIV_BASE_URL", "https://export.arxiv.org")
    papers = []
    for entry in ElementTree.fromstring((await _get(ctx, "arxiv", f"{url}/api/query", params)).content).findall(
        "entry", _ATOM
    ):
        address, title, summary, date = (entry.findtext(t, "", _ATOM) for t in ("id", "title", "summary", "published"))
        # An error comes as a feed with one entry.
        if "/api/errors" in address:
            raise Refusal(f"arxiv refused the query: {summary}")
        authors = [name.text or "" for name in entry.findall("author/name", _ATOM)]
        papers.append(Paper(address, _title(title, authors, date[:4]), " ".join(summary.split())))
    return papers


def _title(title: str | None, authors: list[str], year: object) -> str:
    by = ", ".join(authors[:3]) + (" et al." if len(authors) > 3 else "")
    return " ".join(f"{by} ({year or 'undated'}): {title or 'untitled'}".split())


async def _get(ctx: Context, catalogue: str, url: str, params: dict[str, Any]) -> httpx2.Response:
    pause, trouble = 0.0, ""
    for _ in range(_TRIES):
        # The turn is taken on the record, which every delegation of the run shares.
        turns = [query.at for query in ctx.record.every(CatalogueQueried) if query.to == catalogue]
        at = max(time.time() + pause, max(turns, default=0) + _PACE[catalogue])
        ctx.append(CatalogueQueried(catalogue, at, params.get("search") or params["search_query"]))
        await asyncio.sleep(at - time.time())
        try:
            async with httpx2.AsyncClient(timeout=30, headers={"User-Agent": "adda"}) as client:
                response = await client.get(url, params=params)
        except httpx2.HTTPError as error:
            # Its text may hold the address, with the key.
            pause, trouble = 1, f"it could not be reached ({type(error).__name__})"
            continue
        if response.is_success:
            return response
        asked, status = response.headers.get("retry-after", ""), response.status_code
        pause, trouble = int(asked) if asked.isdecimal() else 1, f"it answered HTTP {status}"
        if catalogue == "openalex" and status in (401, 403, 429):
            trouble += "; the user may need to set OPENALEX_API_KEY, or its daily allowance is spent"
        if (status != 429 and status < 500) or pause > _LONGEST_WAIT:
            break
    raise Refusal(f"{catalogue} is not available: {trouble}. Say so in your report, and go on without it.")
