"""A script: prints a document's pages as JSON. It runs confined, since a PDF may crash or hang its parser."""

import json
import sys
import unicodedata
from pathlib import Path

PAGE_CHARACTERS = 4000


def pages_of(path: Path) -> list[str]:
    if path.suffix.lower() == ".pdf":
        import pypdfium2  # type: ignore[import-untyped]

        # pdfium marks a hyphen at the end of a line with one of these.
        joined = str.maketrans("", "", "\ufffe\x02")
        return [page.get_textpage().get_text_range().translate(joined) for page in pypdfium2.PdfDocument(path)]
    pages = [""]
    for line in path.read_text("utf-8-sig").splitlines(keepends=True):
        if len(pages[-1]) > PAGE_CHARACTERS:
            pages.append("")
        pages[-1] += line
    return pages


if __name__ == "__main__":
    # Typesetters join letters into ligatures, which no query has.
    json.dump([unicodedata.normalize("NFKC", page) for page in pages_of(Path(sys.argv[1]))], sys.stdout)
