"""`adda suggest`, as a lab would use it."""

import csv
import random

from adda.testing import make_study
from kit import adda


def harvest(temperature, catalyst):
    return 90 - (temperature - 63) ** 2 / 40 - 15 * (catalyst != "=Pd")


def lab(folder, count=14, **config):
    rng = random.Random(0)
    designs = [(round(rng.uniform(20, 100), 1), ("=Pd", "Ni")[n % 2]) for n in range(count)]
    rows = "".join(f"{t};{c};{harvest(t, c):.2f};{t / 10:.2f}\n".replace(".", ",") for t, c in designs)
    space = {"temperature": {"low": 20, "high": 100}, "catalyst": {"choices": ["=Pd", "Ni"]}}
    objective = {"column": "yield", "direction": "max", "constraints": {"cost": {"max": 6}}}
    study = make_study(folder, **{"design_space": space, "objective": objective, "evaluator": None} | config)
    (study / "past.csv").write_text(f"temperature;catalyst;yield;cost\n{rows}")
    return study


def suggested(*words):
    ended = adda("suggest", *words)
    return list(csv.DictReader(ended.stdout.splitlines())), ended.stderr


def test_it_gives_new_designs_near_the_best_with_predictions_that_say_so(tmp_path):
    rows, said = suggested(lab(tmp_path, prior=["past.csv"]), "-n", 5)
    designs = [(float(row["temperature"]), row["catalyst"]) for row in rows]

    assert len(set(designs)) == 5
    assert any(abs(t - 60) < 1 and c == "'=Pd" for t, c in designs)
    assert list(rows[0])[2:] == ["predicted_yield", "predicted_yield_sd", "predicted_chance_feasible"]
    for (t, c), row in zip(designs, rows, strict=True):
        assert abs(float(row["predicted_yield"]) - harvest(t, c.lstrip("'"))) < 0.1 + 3 * float(
            row["predicted_yield_sd"]
        )
    assert "not measurements" in said
    assert not (tmp_path / "runs").exists()


def test_it_works_on_the_study_that_init_makes_from_a_table(tmp_path):
    adda("init", tmp_path / "s", "--from", lab(tmp_path) / "past.csv", "--output", "yield", "--output", "cost")

    assert len(suggested(tmp_path / "s")[0]) == 8


def test_with_too_few_rows_it_predicts_nothing(tmp_path):
    rows, said = suggested(lab(tmp_path, count=2, prior=["past.csv"]))

    assert (len(rows), list(rows[0])) == (8, ["temperature", "catalyst"])
    assert "too few to predict" in said


def test_it_names_the_rows_that_it_leaves_out_and_says_when_it_expects_no_gain(tmp_path):
    study = lab(tmp_path, count=30, prior=["past.csv"])
    with (study / "past.csv").open("a") as table:
        table.write("120;Ni;1;12\n60;=Pd;89,78;6\n")
    said = suggested(study)[1]

    assert all(words in said for words in ("From 31", "Left out 1 row", "120", "None of these is likely"))


def test_with_no_table_it_says_where_one_goes(tmp_path):
    assert "prior: [results.csv]" in suggested(lab(tmp_path))[1]
