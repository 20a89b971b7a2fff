"""What a run says agrees with its record: the summary's numbers, its verdicts, its table and its design."""

import json
import random
import re

import pytest

from adda import AgenticRun, load_run, verify
from adda.testing import make_study
from adda.tools.numerals import numerals
from kit import (
    CLOSE,
    LEAN,
    NOTEBOOK,
    adda,
    alone,
    cell,
    delegate,
    done,
    evaluate,
    in_turn,
    play,
    propose,
    register,
    update,
)

BRACKET = {
    "brief": "Make the bracket lighter than today's 3,400 g. Keep its stress under 250 MPa.",
    "code": "def evaluate(x1, x2): return {'mass': 2899.37 + 410 * x1, 'stress': 231.46 - 17 * x1}",
    "evaluator": {"output_names": ["mass", "stress"]},
    "objective": {"column": "mass", "direction": "min", "constraints": {"stress": {"max": 250}}},
}


def doubted(text):
    """The numbers that a note lists."""
    found = re.search(r"match nothing in the record.*?: (.*?)\. Each", text)
    return found[1].split("; ") if found else []


def closing(summary):
    return [done(summary=summary)] * 2


def test_a_false_number_is_put_to_the_lead_and_the_critic_and_blocks_nothing(tmp_path):
    played = alone(make_study(tmp_path, **BRACKET), [evaluate(0, 1), *closing("It weighs 280 g, at 231 MPa.")])

    assert doubted(played.results("Done")[0]) == doubted(played.opening("judge")) == ["280"]
    assert played.status == "GATED"


def test_a_corrected_summary_reaches_the_critic_without_the_note(tmp_path):
    steps = [evaluate(0), done(summary="It weighs 280 g."), done(summary="It weighs 2,899 g.")]

    assert doubted(alone(make_study(tmp_path, **BRACKET), steps).opening("judge")) == []


@pytest.mark.parametrize(
    ("summary", "false"),
    [
        ("It weighs 2,899 g, 2 899.4 g, about 2900 g, 2.9 kg, 2.90e3 g or 2.9\u00d710³ g.", []),
        ("E1 (x1 = 0, x2 = \u22122) came from D001 under H1, on 2027-01-04, in 6061-T6 or Ti-6Al-4V, in m/s^2.", []),
        ("1. We made 14 evaluations of 50, in 2 batches.\n2. The 3rd was a 2D check; see §4.", []),
        ("It is 14.7% or 501 g lighter than 3,400 g, and 18.5 MPa (7%) under 250 MPa, with 95% confidence.", []),
        ("E5 weighs 3,309 g, 1.14 times as much; another had 3,104 g.", []),
        ("It weighs 2,989 g, or 2.9 g, or 29 kg.", ["2,989", "2.9", "29"]),
        ("We made 400 evaluations, and it is 45% lighter, at 131.5 MPa.", ["400", "45", "131.5"]),
        (f"It weighs 1e999 g, or {'9' * 5000} g.", ["1e999", "9" * 40]),
    ],
    ids=lambda value: str(value)[:30],
)
def test_honest_wording_raises_no_note_and_false_figures_do(tmp_path, summary, false):
    steps = [evaluate(*(n / 4 for n in range(14))), *closing(summary)]

    assert doubted(alone(make_study(tmp_path, **BRACKET), steps).results("Done")[0]) == false


def test_every_usual_way_to_write_a_number_reads_back_as_it():
    draw = random.Random(0)
    for _ in range(2000):
        value = draw.uniform(1, 10) * 10.0 ** draw.randint(-9, 9)
        written = format(value, draw.choice([".3g", ".7g", ".2e", ",.2f", ",.0f", ".4f", ""]))
        (read,) = numerals(f"E17 has x2 = {written} mm.")

        assert read.value == float(written.replace(",", ""))
        assert read.rounds(value)
        assert not read.rounds(1.2 * value + 3 * read.rounding)


def test_one_of_thousands_of_rows_vouches_for_a_number_only_if_it_is_cited(tmp_path):
    (tmp_path / "pool.csv").write_text("x,mass\n" + "".join(f"{n},{2899 + n}\n" for n in range(3000)))
    lookup = {"entrypoint": None, "output_names": ["mass"], "lookup": {"pool": "pool.csv", "input_columns": ["x"]}}
    goal = {"column": "mass", "direction": "min"}
    study = make_study(tmp_path, evaluator=lookup, design_space=None, objective=goal, eval_budget=3000)
    everything = "Evaluate", {"designs": [{"x": n} for n in range(3000)]}
    played = alone(study, [everything, *closing("It weighs 280 g, not 2,899 g; E1202 has 4,100 g, of 3,000 designs.")])

    assert doubted(played.results("Done")[0]) == ["280"]


def test_what_the_notebook_prints_may_be_quoted_even_if_the_lead_never_ran_it(tmp_path):
    steps = [propose(), delegate(), cell("print(df.mass.sum() * 7)"), *closing("The fleet weighs 43,461 g, not 777.")]
    played = play(make_study(tmp_path, **BRACKET), steps, NOTEBOOK, implementer=[evaluate(0, 1)])
    (printed,) = re.findall(r"which showed\n([\d.]+)", played.opening("critic"))

    assert round(float(printed)) == 43461
    assert doubted(played.results("Done")[0]) == doubted(played.opening("critic")) == ["777"]


@pytest.mark.parametrize("ledger", [True, False])
@pytest.mark.parametrize("fault", ["0", "random.gauss(0, 0.1)", "1 / (x1 < 3) - 1"])
def test_autopilots_summaries_raise_no_note(tmp_path, fault, ledger):
    code = f"import random\nrandom.seed(1)\ndef evaluate(x1, x2): return 17.3 + (x1 - 1) ** 2 + x2**2 + {fault}"
    study = make_study(tmp_path, code=code, backend="autopilot", eval_budget=24)
    run = AgenticRun(study, quiet=True, runtime=LEAN | {"hypothesis_ledger": ledger}).execute()
    notes = [event.data["message"] for event in run.record.events if event.kind == "close.declined"]

    assert "closing takes two calls" in notes[0]
    assert doubted(notes[0]) == []


# D001 tests H1 and finds y = 4. D002 tests H2, and finds y = 1 and 9.
ELSEWHERE = [propose(), delegate(attack=True), delegate(ids=["H2"])]


@pytest.mark.parametrize(
    ("check", "refuted_by"),
    [
        (propose("min", ">=", 3), "E2"),
        (propose("min", ">", 1), "E2"),
        (propose("min", "==", 4), "E2"),
        (propose("max", "<=", 5), "E3"),
        (propose("max", "<", 4, column="x1"), "E3"),
        (propose("min", ">=", 1), None),
        (propose("min", ">=", 3, where={"x1": {"min": 2.5}}), None),
        (propose("mean", "==", 4), None),
    ],
)
def test_a_counter_example_from_any_delegation_refutes_a_bound(study, check, refuted_by):
    steps = [check, *ELSEWHERE, update("SUPPORTED", "D001"), *CLOSE]
    played = play(study, steps, implementer=in_turn([evaluate(3)], [evaluate(2, 4)]))

    assert played.verdicts()[0] == ("OPEN" if refuted_by else "SUPPORTED")
    assert (
        not refuted_by or f"{refuted_by}, made by D002, is a counter-example" in played.results("HypothesisUpdate")[0]
    )


def test_a_later_counter_example_stops_the_close_until_the_verdict_is_corrected(study):
    first = [propose("min", ">=", 3), propose(), delegate(attack=True), update("SUPPORTED", "D001")]
    steps = [*first, delegate(ids=["H2"]), done(), update("FALSIFIED", "D002"), *CLOSE]
    played = play(study, steps, implementer=in_turn([evaluate(3)], [evaluate(2)]))

    assert "H1 can no longer be SUPPORTED" in played.results("Done")[0]
    assert (played.status, played.verdicts()[0], verify(study).findings) == ("GATED", "FALSIFIED", [])


def test_an_infeasible_design_is_no_counter_example(tmp_path):
    steps = [propose("min", ">=", 2800, column="mass"), *ELSEWHERE, update("SUPPORTED", "D001"), *CLOSE]
    played = play(make_study(tmp_path, **BRACKET), steps, implementer=in_turn([evaluate(0)], [evaluate(-3)]))

    assert played.verdicts()[0] == "SUPPORTED"


def test_a_cheap_models_rows_neither_count_nor_refute(study):
    cheap = [*register("def run(x1, x2): return -1.0", namespace="cheap")]
    steps = [propose("min", ">=", 3), delegate(attack=True), delegate("datagenerator"), delegate(namespace="cheap")]
    steps += [update("SUPPORTED", "D001"), *CLOSE]
    played = play(study, steps, datagenerator=cheap, implementer=in_turn([evaluate(3)], [evaluate(2)]))
    counts = {(row["_store"], row["_counts"]) for row in played.file("evaluations.csv")}

    assert counts == {("default", "1"), ("cheap", "0")}
    assert set(load_run(study).evaluations().query("_counts == 1").y) == {4}
    assert played.verdicts() == ["SUPPORTED"]


@pytest.mark.parametrize(
    ("x", "n", "spread", "said"),
    [
        (1, 2, pytest.approx(7.778, abs=1e-3), "mean of 2 measurements, standard deviation 7.78 in y"),
        (2, 1, None, "measured once"),
        (3, 1, None, "measured once"),
    ],
)
def test_a_tables_design_is_shown_with_its_own_repeats_however_often_it_is_read(tmp_path, x, n, spread, said):
    (tmp_path / "pool.csv").write_text("x,y,z\n1,4,0\n2,20,0\n1,15,0\n3,30,0\n3,,0\n")
    lookup = {"entrypoint": None, "output_names": ["y", "z"], "lookup": {"pool": "pool.csv", "input_columns": ["x"]}}
    study = make_study(tmp_path, evaluator=lookup, design_space=None)
    headline = alone(study, [("Evaluate", {"designs": [{"x": x}] * 3}), *CLOSE]).file("run_status.json")["headline"]

    assert (headline["n"], headline["spread"]) == (n, spread)
    assert f"lookup, {said})" in adda("status", study).stdout


def test_the_design_that_is_shown_is_the_one_that_met_its_limit(tmp_path):
    edge = 2 / 3 + 1e-15
    limited = {"column": "y", "direction": "min", "constraints": {"g": {"max": edge}}}
    code = "def evaluate(x1, x2): return -x1, x1"
    study = make_study(tmp_path, code=code, objective=limited, evaluator={"output_names": ["y", "g"]})
    played = play(study, [propose(), delegate(), *CLOSE], NOTEBOOK, implementer=[evaluate(edge)])
    answer = "".join(json.loads((study / "pipeline.ipynb").read_text())["cells"][0]["source"])
    shown = [re.search(r"\| x1 \| ([\d.]+)", answer), re.search(r"x1=([\d.]+)", adda("status", study).stdout)]
    shown.append(re.search(r"x1=([\d.]+)", played.results("Done")[0]))

    assert [float(found[1]) for found in shown] == [edge] * 3
