"""`adda view`, in a real browser."""

import os
import re
import shutil
import subprocess
import urllib.error
import urllib.request
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

from adda import load_run
from adda.testing import make_study
from kit import CLOSE, LEAN, adda, command, delegate, done, evaluate, in_turn, play, propose, register, update

TRICK = "<img src=x onerror=\"document.title='run'\"></script><b>"
CODE = f"""
def evaluate(x1, x2):
    print({TRICK!r})
    return {{"y": (x1 - 1) ** 2 / (x1 + 5), "g": x1, "valid": int(x1 < 3)}}
"""
OBJECTIVE = {"column": "y", "direction": "min", "constraints": {"g": {"min": 2}}}
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=chromium, args=["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
        )


@pytest.fixture
def page(browser):
    faults = []
    with browser.new_page() as page:
        page.on("pageerror", lambda error: faults.append(error))
        page.on(
            "console",
            lambda message: message.type == "error" and "net::" not in message.text and faults.append(message),
        )
        yield page
    assert faults == []


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    """E1 has the best raw value but is infeasible, E2 is the headline, and E4 fails."""
    objective = OBJECTIVE | {
        "unit_label": {"divide_by": 0.5, "label": "halves"},
        "lines": [{"value": 1, "label": TRICK}],
    }
    outputs = {"output_names": ["y", "g", "valid"]}
    study = make_study(
        tmp_path_factory.mktemp("s"), brief=TRICK, code=CODE, evaluator=outputs, objective=objective, funnel=["valid"]
    )
    play(study, CLOSE)
    lead = [
        propose("min", "<", 1),
        delegate(attack=True, intent=TRICK),
        delegate("datagenerator"),
        update("SUPPORTED", "D001"),
    ]
    side = register("run = lambda x1, x2: 1", ["z"], namespace="side")
    play(study, [*lead, *[done(summary=TRICK)] * 2], implementer=in_turn([evaluate(1, 2, 3, -5)]), datagenerator=side)
    return study


@contextmanager
def viewing(path):
    with subprocess.Popen(command("view", path, "--port", 0), stdout=subprocess.PIPE, text=True) as server:
        try:
            yield re.search(r"http://\S+", server.stdout.readline())[0]
        finally:
            server.terminate()


def tab(page, name):
    page.locator("#tabs a", has_text=name).click()


@pytest.mark.parametrize("form", ["served", "file"])
def test_every_tab_shows_the_run_and_all_its_text_stays_text(page, finished, form, tmp_path):
    adda("view", finished, "--html", tmp_path / "run.html")
    with viewing(finished) as address:
        page.goto(address if form == "served" else (tmp_path / "run.html").as_uri())
        expect(page.locator(".result")).to_contain_text(re.compile(r"0\.2857143 halves.*E2"))
        for part, words in ((".trust", "GATED"), (".result", TRICK), (".stores", "not scored"), (".stages", "valid2")):
            expect(page.locator(part)).to_contain_text(words)
        expect(page.locator(".progress .legend")).to_contain_text("2 feasible1 failed1 infeasible")
        expect(page.locator(".ladder li:not(.passed)")).to_have_count(0)
        expect(page.locator(".progress canvas")).to_be_visible()

        tab(page, "Hypotheses")
        expect(page.locator("[data-card=H1]")).to_contain_text("holds: min is 0.1428571")
        page.get_by_role("link", name="4 evaluations").click()
        expect(page.locator(".rows tbody tr")).to_have_count(4)
        page.get_by_label("Filter").fill("x1 > 1.5")
        page.get_by_role("button", name="x1", exact=True).click(click_count=2)
        expect(page.locator(".rows td:first-child")).to_have_text(["E3", "E2 ★"])
        page.get_by_role("link", name="E3").click()
        expect(page.locator("#drawer pre")).to_contain_text(TRICK)
        page.keyboard.press("Escape")

        tab(page, "Agents")
        page.locator("a.lane", has_text="D001").click()
        expect(page.locator(".transcript")).to_contain_text("Calls Evaluate")
        page.keyboard.press("Escape")
        tab(page, "Log")
        expect(page.locator(".diagnostics")).to_contain_text("OBJECTIVE_COLUMN_MISSING")
        tab(page, "Runs")
        expect(page.locator(".runs tbody tr")).to_have_count(2)
        assert page.title().startswith("GATED")
        assert page.locator("img").count() == 0


def test_with_no_objective_it_shows_the_running_range_and_the_flags(page, tmp_path):
    study = make_study(tmp_path, code=CODE, evaluator={"output_names": ["y", "g", "valid"]}, objective=None)
    play(study, [propose(), delegate(), *CLOSE], implementer=[evaluate(1, 3)])
    with viewing(study) as address:
        page.goto(address)
        expect(page.locator(".progress")).to_contain_text(re.compile("Running min and max.*min 0max 0.5"))
        expect(page.locator(".stages")).to_contain_text(re.compile("Flags.*valid12"))


def test_it_follows_a_run_from_before_it_starts_to_its_death(page, tmp_path):
    code = "import time\nevaluate = lambda x1, x2: time.sleep(0.3) or x1**2"
    study = make_study(tmp_path, code=code, backend="autopilot", eval_budget=500, runtime=LEAN)
    with viewing(study) as address:
        page.goto(address)
        expect(page.locator("#notice")).to_contain_text("no run yet")
        with subprocess.Popen(command("run", study), stdout=subprocess.DEVNULL) as host:
            try:
                expect(page.locator(".working")).to_contain_text("Search")
                with page.expect_response(re.compile("/update")) as update:
                    expect(page.locator(".progress .legend")).to_contain_text(re.compile(r"([4-9]|\d\d) feasible"))
                assert not update.value.json()["whole"]
            finally:
                host.kill()
        expect(page.locator(".status")).to_contain_text("FAILEDadda was killed")


def status_of(url, **headers):
    try:
        return urllib.request.urlopen(urllib.request.Request(url, headers=headers)).status
    except urllib.error.HTTPError as error:
        return error.code


def test_it_serves_only_the_run_and_only_under_its_own_name(finished):
    (load_run(finished).run_dir / "work/leak").symlink_to(finished / "config.yaml")
    with viewing(finished) as address:
        assert status_of(f"{address}download?name=record.jsonl") == 200
        for name in ("../../config.yaml", "work/leak", finished / "config.yaml"):
            assert status_of(f"{address}download?name={name}") == 404
        assert status_of(address, Host="elsewhere.example") == 400
        if os.getuid() == 0 and shutil.which("curl"):
            assert b"only for the user" in subprocess.check_output(
                ["curl", "-sq", "--noproxy", "*", address], user=65534, cwd="/"
            )


def test_it_marks_the_limits_that_core_finds_binding_also_one_of_zero(tmp_path, page):
    limits = {"a": {"max": 0}, "b": {"min": -9, "max": 2}, "c": {"max": 2.1}}
    study = make_study(
        tmp_path / "study",
        code="evaluate = lambda x1, x2: (-x1, x1 - 2 - 1e-12, x1, x1)",
        objective={"column": "y", "direction": "min", "constraints": limits},
        evaluator={"output_names": ["y", "a", "b", "c"]},
    )
    play(study, [propose(), delegate(), *CLOSE], implementer=[evaluate(-3, 0, 2)])
    adda("view", study, "--html", tmp_path / "run.html")
    page.goto((tmp_path / "run.html").as_uri())

    expect(page.locator(".constraints tbody tr td:last-child")).to_have_text(["at the limit", "at the limit", "4.8%"])
