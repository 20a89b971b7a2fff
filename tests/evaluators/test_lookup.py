"""Tables as people save them. data/f3dasm_project was written by f3dasm 2.4.0, with two jobs left open."""

import csv
import io
import json
import math
import random
from pathlib import Path

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from adda import StudyError, load_run
from adda.testing import make_study
from adda_evaluators.tables.table import read_table
from kit import CLOSE, adda, alone

F3DASM = Path(__file__).parent / "data/f3dasm_project"
CLEAN = "t,load,material,y\n0.5,1200,steel,1.25\n1.5,3000,aluminium,-2.5\n"
EXPECTED = [
    ({"t": 0.5, "load": 1200, "material": "steel"}, {"y": 1.25}),
    ({"t": 1.5, "load": 3000, "material": "aluminium"}, {"y": -2.5}),
]


def read(path, content=None):
    if content is not None:
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    return list(read_table(path, ["t", "load", "material"], ["y"], numeric=["y"]))


def ask(folder, table, *designs, inputs=("t", "load", "material"), **config):
    lookup = {"pool": "pool.csv", "input_columns": list(inputs), "output_columns": ["y"]}
    evaluator = {"lookup": lookup, "entrypoint": None, "output_names": []}
    (make_study(folder, **{"design_space": None} | config, evaluator=evaluator) / "pool.csv").write_text(table)
    return alone(folder, [*(("Evaluate", {"designs": [dict(zip(inputs, d, strict=True))]}) for d in designs), *CLOSE])


@pytest.mark.parametrize(
    "content",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", ";").replace(".", ",").replace("1200", "1.200"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace("1200", '"1,200"').replace("-", "\u2212"),
        "sep=;\n" + CLEAN.replace(",", ";"),
        "Load tests, May,,\n\n" + CLEAN.replace("\n", "\n,,,\n"),
        CLEAN.replace("t,load,material,y", " T , Load,MATERIAL ,Y").replace("steel", " steel "),
        CLEAN.replace("\n", ",\n") + "2.5,5,steel,\n",
        CLEAN.replace("steel,1.25\n", "steel,1.25\nt,load,material,y\n"),
    ],
)
def test_a_table_from_a_spreadsheet_reads_like_the_clean_one(tmp_path, content):
    assert read(tmp_path / "pool.csv", content) == EXPECTED


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (CLEAN.replace("-2.5", "#DIV/0!"), 'row 3, column "y": "#DIV/0!" is not a number'),
        (CLEAN.replace("0.5", "0.5 mm").replace("1.5", "1.5 mm"), 'row 2, column "t"'),
        (CLEAN.replace("aluminium", "Steel"), 'row 3, column "material": "Steel" differs from "steel"'),
        (CLEAN.replace("3000", "3_000"), 'row 3, column "load"'),
        ("Title\n" + CLEAN.replace("1200", ""), 'row 3, column "load"'),
        (CLEAN.replace("1.25", "1,25"), "row 2: it has 5 cells"),
        (CLEAN.replace("1.25", '"1,25"'), "has a decimal comma, but"),
        ('t,load,material,y\n1,"1,200",steel,2\n', "ambiguous"),
        ("t;load;material;y\n1;1.200;steel;2\n", "ambiguous"),
        (CLEAN.replace("load", "loads"), 'no column "load". Did you mean "loads"?'),
        (CLEAN.replace(",y\n", ",y,y\n"), "more than one column"),
        (CLEAN.partition("\n")[2], "no header row"),
        (CLEAN.partition("\n")[0], "no row with a result"),
        (CLEAN.replace("steel", "acier trempé").encode("cp1252"), "not UTF-8"),
        (None, "no table at .*pool.csv. Give a CSV or xlsx file, or an f3dasm"),
    ],
)
def test_an_unclear_table_is_refused_with_the_place_and_the_cause(tmp_path, content, said):
    with pytest.raises(StudyError, match=said):
        read(tmp_path / "pool.csv", content)


def test_a_workbook_is_read_from_the_one_sheet_that_has_the_table(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read me"])
    sheet = book.create_sheet()
    for row in (
        ["Tests"],
        [],
        [None, "T", "load", "material", "y"],
        *([None, *a.values(), b["y"]] for a, b in EXPECTED),
    ):
        sheet.append(row)
    book.save(path := tmp_path / "pool.xlsx")
    assert read(path) == EXPECTED

    book.copy_worksheet(sheet)
    book.save(path)
    with pytest.raises(StudyError, match="several sheets"):
        read(path)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(
    st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=1), st.sampled_from([",.", ";,", "\t.", "\t,"])
)
def test_every_number_is_read_exactly_in_every_dialect(tmp_path_factory, numbers, dialect):
    text = io.StringIO()
    rows = [["0.5".replace(".", dialect[1]), repr(number).replace(".", dialect[1])] for number in numbers]
    csv.writer(text, delimiter=dialect[0]).writerows([["x", "y"], *rows])
    (path := tmp_path_factory.mktemp("table") / "t.csv").write_text(text.getvalue())

    assert read_table(path, ["x"], ["y"]).outputs == {"y": numbers}


def test_a_query_gets_the_nearest_row_by_scaled_distance_within_its_category(tmp_path):
    table = "t,load,material,y\n0,1000,steel,1\n1,1400,steel,2\n0.9,1000,aluminium,3\n0,2000,steel,4\n"
    played = ask(tmp_path, table, (0.9, 1000, "steel"), (0, 0, "stel"))
    row = played.file("evaluations.csv")[0]

    assert (row["t"], row["load"], row["y"], len(played.rows)) == ("1.0", "1400", "2", 1)
    assert json.loads(row["_query"]) == {"t": 0.9, "load": 1000, "material": "steel"}
    assert float(row["_distance"]) == pytest.approx(math.hypot(0.1, 0.4))
    assert 'Did you mean "steel"?' in played.results("Evaluate")[1]
    assert played.file("run_status.json")["evidence"] == "lookup"


def test_the_nearest_row_is_the_one_that_a_full_scan_finds(tmp_path):
    draw = random.Random(0)
    rows = [(0, 0), (1, 500), *((draw.random(), 500 * draw.random()) for _ in range(300))]
    queries = [(draw.random(), 500 * draw.random()) for _ in range(40)]
    table = "a,b,y\n" + "".join(f"{a},{b},{place}\n" for place, (a, b) in enumerate(rows))
    scanned = [min(range(302), key=lambda n: math.hypot(rows[n][0] - a, (rows[n][1] - b) / 500)) for a, b in queries]

    assert [row.outputs["y"] for row in ask(tmp_path, table, *queries, inputs="ab").rows] == scanned


def test_a_design_that_was_measured_several_times_gives_its_mean(tmp_path):
    assert ask(tmp_path, "x,y\n1,-9\n2,0\n1,11\n", [1], inputs="x").rows[0].outputs == {"y": 1}


@pytest.mark.parametrize("table", [F3DASM, F3DASM / "experiment_data"])
def test_init_makes_a_study_of_an_f3dasm_folder_and_autopilot_reads_all_of_it(tmp_path, table):
    assert adda("init", tmp_path, "--from", table).returncode == 0
    assert adda("run", tmp_path, "--set", "runtime.pipeline_deliverable=false").returncode == 0
    run = load_run(tmp_path)

    assert (len(run.evaluations()), run.headline.value) == (10, 6.3772922616327765)
    assert run.headline.inputs == {"x1": 3.2770259382044173, "x2": -0.908008636308387, "material": "aluminium"}


def test_init_leaves_out_sample_names_and_takes_the_objective_that_is_asked_for(tmp_path):
    rows = "".join(f"S{n};{n},5;{10 - abs(n - 3)};{n}\n" for n in range(8))
    (tmp_path / "lab.csv").write_text(f"Runs of May\nSample;Temp (°C);yield;cost\n{rows}")
    made = adda(
        "init",
        "lab",
        "--from",
        "lab.csv",
        *["--output", "yield", "--output", "cost", "--direction", "max"],
        cwd=tmp_path,
    )

    assert "Maximise yield over Temp (°C)." in made.stdout
    assert adda("run", tmp_path / "lab", "--set", "runtime.pipeline_deliverable=false").returncode == 0
    assert load_run(tmp_path / "lab").headline.inputs == {"Temp (°C)": 3.5}
