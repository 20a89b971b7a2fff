"""Honest users, whose evaluators scatter, glitch and break down. The critic of a scripted run passes anything."""

from dataclasses import replace

import pytest

from adda import AgenticRun, Feature, Gate, verify
from adda.testing import make_study
from kit import CLOSE, DONE, INSIST, LEAN, SOLO, alone, done, evaluate

LIMITED = {"column": "y", "direction": "min", "constraints": {"stress": {"max": 10}}}


def counting(folder, body, outputs=("y",), **config):
    """A study whose evaluator is this body. It knows its `call`, from 1, the exact `y` and a seeded `gauss`."""
    code = f"""
        from itertools import count
        from random import Random
        calls, gauss = count(1), Random(1).gauss
        def evaluate(x1, x2):
            call, y = next(calls), (x1 - 1) ** 2 + (x2 + 2) ** 2
            {body}
        """
    return make_study(folder, code=code, evaluator={"output_names": list(outputs)}, **config)


def scattered(folder, **config):
    """A greater x1 is better and more stressed. The true limit is x1 = 0, and one deviation of stress is 0.1 in x1."""
    body = "return {'y': -x1, 'stress': 10 + x1 + gauss(0, 0.1)}"
    return counting(folder, body, ("y", "stress"), objective=LIMITED, **config)


def piloted(study, **options):
    return AgenticRun(study, backend="autopilot", runtime=LEAN, quiet=True, **options).execute()


def test_confirming_an_exact_answer_costs_one_evaluation(study):
    played = alone(study, [evaluate(0, 1, 3), *CLOSE], confirm=True)

    assert (played.status, played.headline.id) == ("GATED", "E2")
    assert [(row.origin, row.repeats) for row in played.rows[3:]] == [("confirmation", "E2")]
    assert verify(study, graph=SOLO).findings == []


def test_an_agents_own_repeat_confirms_it_too(study):
    played = alone(study, [evaluate(0, 1), evaluate(1, replicate=True), *CLOSE], confirm=True)

    assert (played.status, len(played.rows)) == ("GATED", 3)


def test_a_hard_limit_keeps_one_evaluation_back_for_it(tmp_path):
    played = alone(make_study(tmp_path, eval_limit=3), [evaluate(0, 1, 3, 4), *CLOSE], confirm=True)

    assert (played.status, [row.inputs["x1"] for row in played.rows]) == ("GATED", [0, 1, 1])


def test_a_spurious_zero_neither_wins_nor_shifts_the_answer(tmp_path):
    study = counting(tmp_path, "return 0 if call == 2 else 1 + y")
    played = alone(study, [evaluate(2, 5, 3), *CLOSE], confirm=True)

    assert (played.status, played.headline.inputs["x1"], played.headline.value) == ("GATED", 2, 2)
    assert played.file("run_status.json")["caveats"] == ["Set aside, since the result did not repeat: E2."]


def test_a_glitch_in_the_repeat_does_not_cost_the_true_answer(tmp_path):
    study = counting(tmp_path, "return 1e6 if call == 3 else 1 + y")
    played = alone(study, [evaluate(1, 3), *CLOSE], confirm=True)

    assert (played.status, played.headline.inputs["x1"], played.headline.value) == ("GATED", 1, 1)
    assert not played.run.record.evaluations.noisy


def test_a_glitch_in_a_limited_output_makes_no_design_feasible(tmp_path):
    body = "return {'y': -x1, 'stress': 0 if call == 2 else 10 + x1}"
    played = alone(
        counting(tmp_path, body, ("y", "stress"), objective=LIMITED), [evaluate(-1, 4), *CLOSE], confirm=True
    )

    assert (played.status, played.headline.outputs) == ("GATED", {"y": 1, "stress": 9})


def test_a_named_headline_that_does_not_repeat_is_refused(tmp_path):
    body = "return {'y': -x1, 'stress': 0 if call == 2 else 10 + x1}"
    study = counting(tmp_path, body, ("y", "stress"), objective=LIMITED)
    played = alone(study, [evaluate(-1, 4), done(headline="E2"), *CLOSE], confirm=True)

    assert "E2 cannot be the headline" in played.results("Done")[0]
    assert (played.status, played.headline.id) == ("GATED", "E1")


def test_rounding_is_no_noise_and_moves_no_design_off_its_limit(tmp_path):
    body = "return {'y': -x1, 'stress': 10 + x1 + (call - 1) * 1e-12}"
    played = alone(counting(tmp_path, body, ("y", "stress"), objective=LIMITED), [evaluate(0), *CLOSE], confirm=True)

    assert (played.status, len(played.rows), played.headline.noisy) == ("GATED", 2, False)


def test_the_lucky_side_of_a_noisy_limit_does_not_win(tmp_path):
    lucky = [0.05 + step / 1000 for step in range(12)]
    played = alone(scattered(tmp_path), [evaluate(-0.5, *lucky), *CLOSE], confirm=True)

    assert any(row.outputs["stress"] < 10 for row in played.rows[1:13])
    assert (played.status, played.headline.inputs["x1"]) == ("GATED", -0.5)
    low, high = played.file("run_status.json")["headline"]["intervals"]["stress"]
    assert low < 9.5 < high < 10
    assert "95% intervals stress" in played.results("Done")[0]


def test_a_noisy_value_is_free_of_the_luck_that_chose_it(tmp_path):
    study = counting(tmp_path, "return 5 + gauss(0, 1)")
    played = alone(study, [evaluate(*(step / 10 for step in range(30))), *CLOSE], confirm=True)

    fresh = [row for row in played.rows if row.origin == "confirmation" and row.inputs == played.headline.inputs]
    assert played.status == "GATED"
    assert played.headline.value == pytest.approx(sum(row.outputs["y"] for row in fresh) / len(fresh))
    assert played.headline.intervals["y"][0] < 5 < played.headline.intervals["y"][1]


def test_a_budget_that_cannot_settle_it_is_ungated_and_says_what_would(tmp_path):
    study = scattered(tmp_path, eval_limit=3)
    played = alone(study, [evaluate(-0.5), *CLOSE], confirm=True)

    assert played.status == "UNGATED"
    assert "About 5 more evaluations would settle it" in played.reason
    again = alone(study, CLOSE, options={"resume_from": True, "eval_limit": 8}, confirm=True)
    assert (again.status, len(again.rows)) == ("GATED", 8)


def test_noise_near_the_largest_numbers_is_judged_like_any_other(tmp_path):
    played = alone(counting(tmp_path, "return 1e300 * gauss(1, 0.1)"), [evaluate(0), *CLOSE], confirm=True)

    low, high = played.file("run_status.json")["headline"]["intervals"]["y"]
    assert (played.status, 5e299 < low < high < 2e300) == ("GATED", True)


def test_a_design_that_worked_once_and_never_again_is_passed_over(tmp_path):
    study = counting(tmp_path, "return y if x1 != 1 or call == 1 else 1 / 0")
    played = alone(study, [evaluate(1, 2), *CLOSE], confirm=True)

    assert (played.status, played.headline.id) == ("GATED", "E2")


def test_one_failure_of_the_headline_is_forgiven_and_reported(tmp_path):
    played = alone(counting(tmp_path, "return 1 / 0 if call == 2 else y"), [evaluate(1), *CLOSE], confirm=True)

    assert played.status == "GATED"
    assert played.file("run_status.json")["caveats"] == ["The headline's design did not always work: it failed as E2."]


def test_an_outage_stops_the_run_and_leaves_the_budget_for_a_resume(tmp_path):
    study = counting(tmp_path, "return y if call <= 12 else int('no licence')", eval_budget=40)
    run = piloted(study)

    assert (run.status, len(run.record.evaluations.rows)) == ("FAILED", 18)
    assert "the evaluator has stopped working" in run.reason
    assert "no licence" in run.reason


def test_a_streak_of_bad_designs_is_no_outage(tmp_path):
    study = counting(tmp_path, "return y if x1 < 2 else int('diverged')")
    played = alone(study, [evaluate(1, 2, 2.5, 3, 3.5, 4, 4.5, 0), *CLOSE], confirm=True)

    assert (played.status, played.headline.id) == ("GATED", "E1")
    assert [row.id for row in played.rows if row.origin == "health check"] == ["E7"]


def test_a_solver_that_works_only_in_a_corner_is_not_given_up(tmp_path):
    study = counting(tmp_path, "return y if x1 > 3.5 and x2 < -2 else int('diverged')", eval_budget=70, seed=3)
    run = piloted(study)

    assert run.status == "GATED"
    assert all(row.has_failed for row in run.record.evaluations.rows[:5])


def test_one_success_among_many_failures_is_built_on(tmp_path):
    run = piloted(counting(tmp_path, "return y if max(x1, x2) < -3.5 else int('diverged')", eval_budget=70))

    assert (run.status, run.record.evaluations.states["ok"] > 10) == ("GATED", True)


def test_results_that_are_all_nan_are_not_gated(tmp_path):
    played = alone(counting(tmp_path, "return float('nan')"), [evaluate(0, 1), *CLOSE], confirm=True)

    assert (played.status, "NaN or infinite" in played.reason) == ("UNGATED", True)


def test_a_small_space_that_is_exhausted_needs_no_more_budget(tmp_path):
    space = {"x1": {"choices": [0, 1]}, "x2": {"choices": [-2, 0]}}
    run = piloted(make_study(tmp_path, design_space=space))

    assert (run.status, run.headline.value, len(run.record.evaluations.rows)) == ("GATED", 0, 5)


def test_autopilot_aims_inside_a_noisy_limit(tmp_path):
    run = piloted(scattered(tmp_path))

    assert (run.status, -0.6 < run.headline.inputs["x1"] < 0) == ("GATED", True)
    assert len(run.record.evaluations.rows) <= 50


def test_a_gate_that_is_newer_than_the_headline_judges_it_too(study):
    alone(study, [evaluate(1, 2), *CLOSE], confirm=True)
    graph = replace(SOLO, gates=[Gate("ban", "design", lambda ctx: "Banned." if ctx.design["x1"] == 1 else None)])
    played = alone(study, [DONE, *[done(headline="E2")] * 2], graph, {"resume_from": True}, confirm=True)

    assert "E1 cannot be the headline: Banned." in played.results("Done")[0]
    assert (played.status, played.headline.id) == ("GATED", "E2")


def test_a_gate_that_forbids_repeats_leaves_the_run_ungated(study):
    def no_repeats(ctx):
        return "Seen." if any(row.inputs == ctx.design for row in ctx.record.evaluations.rows) else None

    graph = replace(SOLO, gates=[Gate("new", "design", no_repeats)])
    played = alone(study, [evaluate(1), *INSIST], graph, confirm=True)

    assert (played.status, len(played.rows), "Seen." in played.reason) == ("UNGATED", 1, True)


def test_nothing_is_evaluated_after_the_end_and_every_feature_hears_the_last_status(study):
    heard = []

    async def late(ctx):
        await ctx.evaluate([{"x1": 1, "x2": -2}])

    listener = Feature("listener", purpose="Listens.", on_end=lambda ctx: heard.append(ctx.record.outcome.status))
    graph = replace(SOLO, features=[listener, Feature("late", purpose="Evaluates.", on_end=late)])
    played = alone(study, [evaluate(0), *CLOSE], graph)

    assert "the on_end of late" in played.reason
    assert (played.status, len(played.rows), heard) == ("FAILED", 1, ["GATED", "FAILED"])


def test_rounded_readings_that_agree_by_chance_are_noise_and_not_a_glitch(tmp_path):
    body = "return {'y': -x1, 'stress': round(10 + x1, 1) + (0.1 if call == 2 else 0)}"
    study = counting(tmp_path, body, ("y", "stress"), objective=LIMITED)
    played = alone(study, [evaluate(0, 0, -0.01, -2, replicate=True), *CLOSE], confirm=True)

    assert (played.status, played.headline.inputs["x1"]) == ("GATED", -2)


def test_one_glitch_among_noisy_results_costs_little_of_the_answer(tmp_path):
    body = "return {'y': -x1 + (x2 + 2) ** 2 / 50, 'stress': 0 if call == 27 else 10 + x1 + gauss(0, 0.1)}"
    run = piloted(counting(tmp_path, body, ("y", "stress"), objective=LIMITED))

    assert (run.status, -0.6 < run.headline.inputs["x1"] < 0) == ("GATED", True)


def test_two_results_that_disagree_ask_for_enough_to_test_noise(tmp_path):
    played = alone(scattered(tmp_path, eval_limit=2), [evaluate(-0.5), *CLOSE], confirm=True)

    assert "About 8 more evaluations would settle it" in played.reason


def test_slight_noise_costs_next_to_nothing_of_the_answer(tmp_path):
    body = "return {'y': (x2 + 2) ** 2 - x1, 'stress': 10 + x1 + gauss(0, 0.001)}"
    run = piloted(counting(tmp_path, body, ("y", "stress"), objective=LIMITED))

    assert (run.status, -0.05 < run.headline.inputs["x1"] < 0) == ("GATED", True)
