"""Ranked search over passages, by SQLite's BM25 with English stemming."""

import re
import sqlite3
from collections.abc import Sequence
from contextlib import closing


def ranked(query: str, passages: Sequence[tuple[str, str]], count: int, skip: int = 0) -> list[tuple[int, str]]:
    """Of (title, text) passages that hold any of the query's words, the best: each one's place, and an excerpt."""
    words = " OR ".join(f'"{word}"' for word in re.findall(r"[^\W_]+", query)[:50])
    if not words:
        return []
    with closing(sqlite3.connect(":memory:")) as index:
        index.execute("create virtual table passages using fts5(title, text, tokenize='porter unicode61')")
        index.executemany("insert into passages values (?, ?)", passages)
        found = index.execute(
            "select rowid - 1, snippet(passages, 1, '', '', '...', 60) from passages(?) "
            "order by bm25(passages, 3, 1) limit ? offset ?",
            (words, count, skip),
        )
        return [(place, " ".join(excerpt.split())[:600]) for place, excerpt in found]
