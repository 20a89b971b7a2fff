"""The folds, against a plain recomputation, and the chain."""

import json
import math
import os
import statistics
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from adda import Agent, Context, Record, StudyError, load_run, tool
from adda.events import Event
from kit import CLOSE, SOLO, adda, alone, evaluate

ROWS = st.lists(st.tuples(st.sampled_from("ab"), st.integers(0, 3), st.none() | st.integers(-8, 8), st.integers(0, 4)))


@settings(max_examples=200, derandomize=True, deadline=None)
@given(ROWS, st.sampled_from(["min", "max"]))
def test_the_best_is_always_the_best_feasible_mean_of_the_current_revision(rows, direction):
    record, sign, seen = Record(), 1 if direction == "min" else -1, {}

    def add(kind, **data):
        record.events.append(Event(len(record.events) + 1, 0, kind, data))

    objective = {"column": "y", "direction": direction, "constraints": {"g": {"max": 2.01}}}
    add("problem.declared", by="config", problem={"objective": objective})
    for number, (revision, x, y, g) in enumerate(rows):
        add("store", name="default", evidence="metered", revision=revision, inputs=["x"], outputs=["y", "g"])
        stamp = {"store": "default", "revision": revision, "delegation": None, "replicate": False}
        add("evaluation.started", id=f"E{number}", inputs={"x": x}, **stamp)
        add("evaluation.ended", id=f"E{number}", state="failed" if y is None else "ok", outputs={"y": y, "g": g})
        if y is not None:
            seen.setdefault((revision, x), []).append((f"E{number}", y, g))
        glitches = {row.id for row in record.evaluations.glitches}
        kept = {
            key[1]: [it[1:] for it in each if it[0] not in glitches] for key, each in seen.items() if key[0] == revision
        }
        columns = {x: list(zip(*each, strict=True)) for x, each in kept.items()}
        feasible = {x: ys for x, (ys, gs) in columns.items() if statistics.mean(gs) <= 2.01}
        best = record.evaluations.best()

        assert bool(best) == bool(feasible)
        if best:
            own = feasible[best.inputs["x"]]
            assert math.isclose(
                sign * best.value, min(sign * statistics.mean(ys) for ys in feasible.values()), abs_tol=1e-9
            )
            assert best.n == len(own)
            assert best.spread == (pytest.approx(statistics.stdev(own)) if len(own) > 1 else None)


def test_a_change_to_any_line_is_reported_with_its_number(study):
    path = alone(study, [evaluate(0, 1), *CLOSE]).run.run_dir / "record.jsonl"
    lines = path.read_bytes().splitlines(keepends=True)
    for place, line in enumerate(lines[:-1]):
        for damaged in (line.replace(b'"time":1', b'"time":2'), b""):
            path.write_bytes(b"".join([*lines[:place], damaged, *lines[place + 1 :]]))
            with pytest.raises(StudyError, match=f"line {place + 1}:"):
                load_run(study)


def test_status_export_and_load_run_give_what_the_runs_files_hold(study):
    played = alone(study, [evaluate(0, 1), *CLOSE])

    assert json.loads(adda("status", study, "--json").stdout) == played.file("run_status.json")
    assert "y = 0 (E2, metered" in adda("status", played.run.run_dir).stdout
    assert adda("export", study).stdout == (played.run.run_dir / "evaluations.csv").read_text()
    assert [row["y"] for row in json.loads(adda("export", study, "--format", "json").stdout)] == [1, 0]
    assert list(load_run(study).evaluations())[:7] == ["_id", "_state", "_store", "_delegation", "x1", "x2", "y"]


def test_a_study_with_no_run_is_a_clear_refusal(study):
    for words in (["status"], ["export"], ["stop"], ["verify"], ["run", "--resume"]):
        ended = adda(*words, study)
        assert (ended.returncode, "holds no run" in ended.stderr) == (2, True)


def test_all_that_an_agent_or_its_code_is_told_has_been_synced_to_disk(study, monkeypatch):
    synced, real_fsync, seen = [0], os.fsync, []

    def fsync(handle):
        real_fsync(handle)
        synced.append(os.fstat(handle).st_size)

    def note_what_is_unsynced(ctx):
        seen.append((ctx.run_dir / "record.jsonl").stat().st_size - synced[-1])

    @tool
    async def Batch(ctx: Context) -> None:
        """Evaluate, as an agent's code does: it gets its results before the tool call ends."""
        await ctx.evaluate([{"x1": 0, "x2": 0}])
        note_what_is_unsynced(ctx)

    async def lead(agent):
        for call in (("Batch", {}), ("Query", {}), *CLOSE):
            await agent.call(*call)
            note_what_is_unsynced(agent.session.context)

    monkeypatch.setattr(os, "fsync", fsync)
    played = alone(study, lead, replace(SOLO, agents=[Agent("lead", "Lead.", [Batch]), SOLO.agents[1]]))
    note_what_is_unsynced(played.run)

    assert seen == [0] * 6
