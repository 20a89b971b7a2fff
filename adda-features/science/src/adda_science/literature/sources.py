"""What agents have been shown, as a fold, and whether a text cites only that."""

import re
from dataclasses import dataclass, field

from adda.events import Event
from adda_science.events import SourceRetrieved

_CITATION = re.compile(r"\[(S\d+\b[^\]]*)\]")
_PARTS = re.compile(r"\b(S\d+)(?:[,\s]*p(?:p|ages?)?\.?([\d\s,\u2013-]+))?")
_IDENTIFIER = re.compile(r"\b10\.\d{4,9}/[^\s\])>,;\"]*\w|(?<=arxiv:)\d{4}\.\d{4,5}|(?<=arxiv\.org/abs/)[\w./-]*\d")
_AUTHOR_AND_YEAR = re.compile(r"[A-Z][a-z]+(?: et al\.?,? \(?| \(|, )(?:19|20)\d\d[a-z]?\)")


@dataclass
class Source:
    """`shown` holds the text that was given of each page. A catalogue's abstract is page 1."""

    id: str
    address: str
    title: str
    shown: dict[int, str] = field(default_factory=dict)

    @property
    def reference(self) -> str:
        return self.title if self.title == self.address else f"{self.title} {self.address}"


class Sources(dict[str, Source]):
    def apply(self, event: Event) -> None:
        if event.kind == SourceRetrieved.kind:
            seen = SourceRetrieved.of(event)
            source = self.setdefault(seen.id, Source(seen.id, seen.address, seen.title))
            source.shown[seen.page] = f"{source.shown.get(seen.page, '')}\n{seen.text}"

    def id_for(self, address: str) -> str:
        return next((name for name, source in self.items() if source.address == address), f"S{len(self) + 1}")

    def fault_in(self, text: str, *, strict: bool) -> str | None:
        """`strict` also looks for papers that are named in other ways."""
        for citation in _CITATION.findall(text):
            for name, pages in _PARTS.findall(citation):
                if name not in self:
                    return f"it cites {name}, which no search of this run retrieved."
                if unread := [page for page in re.findall(r"\d{1,9}", pages) if int(page) not in self[name].shown]:
                    return f"it cites page {unread[0]} of {name}, which nobody has read."
        if not strict:
            return None
        seen = " ".join(" ".join([source.address, *source.shown.values()]) for source in self.values()).lower()
        for identifier in _IDENTIFIER.findall(text.lower()):
            if identifier not in seen:
                return f"it cites {identifier}, which is in no source that this run retrieved."
        for line in text.splitlines():
            if (named := _AUTHOR_AND_YEAR.search(line)) and not _CITATION.search(line):
                return f'it cites "{named[0]}" with no retrieved source beside it.'
        return None
