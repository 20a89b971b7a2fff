"""The literature reviewer's sources, and what may be cited."""

import json
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qsl, urlsplit

import matplotlib
import pytest
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.figure import Figure

from adda import load_run
from adda.testing import make_study
from kit import CLOSE, INSIST, INTERVIEW, delegate, done, evaluate, play, propose

FEED = """<feed xmlns="http://www.w3.org/2005/Atom"><entry><id>http://arxiv.org/abs/0000.00001v1</id><title>Thin
  shells</title><summary>They buckle.</summary><published>2020-01-01</published></entry></feed>"""
WORK = {"id": "W1", "doi": "https://doi.org/10.5555/test", "display_name": "Ribs", "publication_year": 2019}


def review(study, *calls, closing=CLOSE):
    return play(study, [propose(), delegate("literature_reviewer"), *closing], literature_reviewer=calls)


def search(query, **more):
    return "SearchLiterature", {"query": query, **more}


def report(summary):
    return "Report", {"summary": summary, **INTERVIEW}


@pytest.fixture
def shelved(study):
    (study / "literature").mkdir()
    with matplotlib.rc_context({"pdf.fonttype": 42}), PdfPages(study / "literature/shells.pdf") as pdf:
        for text in ("A survey of shells.", "Stiffened cylinders buckle at 412 kN.", "Paint and its cost."):
            (figure := Figure()).text(0.1, 0.5, text)
            pdf.savefig(figure)
    (study / "literature/notes.md").write_text("\ufeffCylinders are round.\r\n", encoding="utf-8")
    return study


def test_a_search_ranks_pages_and_a_page_can_be_read(shelved):
    read = "ReadSource", {"source": "S1", "page": 3}
    played = review(shelved, search('buckling of "stiffened" cylinder OR*'), read, report("412 kN [S1 p.2; S2]."))
    found = played.results("SearchLiterature")[0]

    assert found.startswith("[S1 p.2] literature/shells.pdf\nStiffened cylinders buckle at 412 kN.")
    assert "[S2 p.1] literature/notes.md" in found
    assert "page 3 of 3\nPaint" in played.results("ReadSource")[0]
    assert played.results("Report") == ["Reported."]


def test_what_cannot_be_read_is_named_and_what_is_hidden_stays_so(shelved):
    (shelved / "literature/broken.pdf").write_bytes(b"%PDF-1.4 nothing")
    (shelved / "literature/secret.txt").write_text("Cylinders cost 99.")
    make_study(shelved, sandbox={"hide": ["literature/secret.txt"]})
    played = review(shelved, search("cylinders"))

    assert "could not be read: literature/broken.pdf" in played.results("Delegate")[0]
    assert "cost 99" not in played.results("SearchLiterature")[0]


def test_only_what_was_retrieved_may_be_cited(shelved):
    claims = ["So [S7].", "So [S1, pp. 2-3].", "So, doi:10.5555/none.", "As Placeholder et al. (1999) found."]
    played = review(shelved, search("buckle"), *map(report, claims), closing=[done(summary="So [S2].")] * 10)

    assert [text.startswith("ERROR") for text in played.results("Report")] == [True] * 4 + [False]
    assert (played.status, "cites S2" in played.reason) == ("UNGATED", True)


def test_with_no_sources_it_says_so_and_calls_no_model(study):
    played = review(study)

    assert "no literature to review" in played.results("Delegate")[0]
    assert not played.run.record.delegations


@pytest.fixture
def catalogue(monkeypatch):
    """Answers first with each status in `troubles`."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.asked.append((time.monotonic(), dict(parse_qsl(urlsplit(self.path).query))))
            self.send_response(server.troubles.pop(0) if server.troubles else 200)
            self.send_header("Retry-After", "0")
            self.end_headers()
            work = WORK | {"abstract_inverted_index": {"stiffen": [1], "Ribs": [0, 2]}}
            self.wfile.write((FEED if "/api/query" in self.path else json.dumps({"results": [work]})).encode())

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.asked, server.troubles = [], []
        for name in ("OPENALEX_BASE_URL", "ARXIV_BASE_URL"):
            monkeypatch.setenv(name, f"http://127.0.0.1:{server.server_port}")
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


def test_no_query_leaves_unless_the_study_allows_it(shelved, catalogue):
    assert "does not allow" in review(shelved, search("ribs", where="arxiv")).results("SearchLiterature")[0]
    assert not catalogue.asked


def test_openalex_is_paged_and_retried_and_its_key_stays_out_of_the_run(tmp_path, catalogue, monkeypatch):
    monkeypatch.setenv("OPENALEX_API_KEY", "alex-key")
    catalogue.troubles += [429, 200, 403]
    study = make_study(tmp_path, literature={"online": ["openalex"]})
    played = review(study, *[search("ribs, NOT shells", where="openalex", page=2)] * 2, report("See 10.5555/test [S1]"))
    found, refused = played.results("SearchLiterature")

    assert found == "[S1] (2019): Ribs https://doi.org/10.5555/test\nRibs stiffen Ribs"
    assert "HTTP 403" in refused
    assert {"search": "ribs not shells", "page": "2", "api_key": "alex-key"}.items() < catalogue.asked[1][1].items()
    assert played.results("Report") == ["Reported."]
    assert not any(b"alex-key" in path.read_bytes() for path in study.rglob("*") if path.is_file())


def test_arxiv_is_asked_once_in_three_seconds(tmp_path, catalogue):
    calls = [search("thin shells", where="arxiv", page=page) for page in (1, 2)]
    played = review(make_study(tmp_path, literature={"online": ["arxiv"]}), *calls)
    (first, _), (second, asked) = catalogue.asked

    assert second - first > 2.5
    assert (asked["search_query"], asked["start"]) == ("all:thin AND all:shells", "8")
    assert (
        "(2020): Thin shells http://arxiv.org/abs/0000.00001v1\nThey buckle." in played.results("SearchLiterature")[0]
    )


def test_f3dasms_own_docstrings_are_looked_up_and_it_takes_the_rows(study):
    calls = [("F3dasmDocs", {"query": query}) for query in ("Domain.add_float", "categorical parameter")]
    played = play(study, [propose(), delegate(), *INSIST], implementer=[*calls, evaluate(1, 2)])
    by_name, by_words = played.results("F3dasmDocs")
    data = load_run(study).experiment_data()

    assert by_name.startswith("f3dasm.design.Domain.add_float(self, name")
    assert "add_category" in by_words
    assert [frame.to_dict("list") for frame in data.to_pandas()] == [{"x1": [1, 2], "x2": [-2, -2]}, {"y": [0, 1]}]
    assert data.domain.input_space["x1"].upper_bound == 5
