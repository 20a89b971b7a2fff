"""Reading what a solver wrote."""

import math
import tracemalloc
from itertools import combinations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from adda_adapter.command.results import MAX_LINE, UnreadableResult, read_by_pattern, read_outputs

NUMBERS = st.floats(allow_nan=False, allow_infinity=False)
TABLES = """
 forces
   1  900.0
 displacements, step 1
   1  1.0E+00
   2 -4.0E+00
 forces
   1  800.0
 displacements, step 2
   1  3.0E+00
   2  2.0E+00
"""


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("results") / "out"

    def read(text, pattern=None, **rule):
        path.write_bytes(text.encode())
        if pattern:
            return read_by_pattern(
                path, "y", {"pattern": pattern, "take": "only", "after": None, "before": None} | rule
            )
        return read_outputs(path, ["y"])["y"]

    return read


@settings(max_examples=50, derandomize=True, deadline=None)
@given(NUMBERS)
def test_each_form_of_result_gives_the_same_number(read, value):
    mantissa, exponent = f"{value:.17E}".split("E")
    fortran = mantissa + ("D" if len(exponent) == 3 else "") + exponent
    forms = [
        f'{{"y": {value!r}}}',
        f"z,Y\r\n1, {value!r}\r\n",
        f"yy = 1\n Y={value!r} MPa",
        f"y   {fortran}",
        f"y: {value!r},",
    ]

    assert [*map(read, forms), read(f" 7 {fortran} 8\r\n", r"7 (\S+)")] == [value] * 6


@pytest.mark.parametrize("rest", ["MPa", "eV", "1/s", "%", "+/- 0.1", "at= 2e-3", "(3 steps)", "# 2", "d", "\n2 more"])
def test_a_unit_or_a_remark_may_follow(read, rest):
    assert read(f"y = 1.5 {rest}") == 1.5


@pytest.mark.parametrize(
    "value",
    [
        *("1,5", "1, 5", "1 234.5", "1\N{NARROW NO-BREAK SPACE}234", "1'234", "1 .5", "1.5 2.5", "1.5.2", "1.5k"),
        *("1.234 E+03", "1.234 e3", "1.234 D -3", "1.234E +03", "1.5E", "1.5 x 10^3", "1.5 * 10**3", "0.57 -104"),
        *("1 / 3", "1.5 - 2i", "100-200", "1.5-2", "- 1.5", "******", "1\ny = 2", ""),
    ],
)
def test_an_unclear_result_is_never_guessed_at(read, value):
    with pytest.raises(UnreadableResult):
        read(f"y = {value}")
    with pytest.raises(UnreadableResult):
        read(f'z,y\n1,"{value}"')


@pytest.mark.parametrize(
    ("take", "value"), [("first", 1), ("last", 2), ("min", -4), ("max", 3), ("max_abs", 4), ("sum", 2)]
)
def test_a_pattern_takes_one_value_from_the_tables_that_it_names(read, take, value):
    assert read(TABLES, r"\d +(\S+)", after="displacements", before="forces", take=take) == value


@pytest.mark.parametrize(("after", "said"), [("displacements", "which to `take`"), ("stresses", "no line of out")])
def test_a_pattern_with_several_values_or_none_fails(read, after, said):
    with pytest.raises(UnreadableResult, match=said):
        read(TABLES, r"\d +(\S+)", after=after)


@pytest.mark.parametrize("text", ["NaN 1 2", "1 NaN 2", "1 2 NaN"])
@pytest.mark.parametrize("take", ["min", "max", "max_abs", "sum"])
def test_a_nan_is_not_passed_over(read, text, take):
    assert math.isnan(read(text, r"(\S+)", take=take))


def test_fixed_fields_may_touch(read):
    assert read(" -1    5-1.50000E+00-2.25000E+01 1.00000E+00", r"^ -1.{5}(.{12})(.{12})(.{12})", take="sum") == -23


@pytest.mark.parametrize(
    ("text", "pattern"),
    [
        ("y 1.234 E+03", r"y (\S+)"),
        ("y 1 234.5", r"y (\S+)"),
        ("y 1,5", r"y ([\d.]+)"),
        ("y 0.5771964-104", r"y ([\d.]+)"),
        ("y 0.5771964-104", r"(-\d+)"),
        ("y -1.5", r"([\d.]+)"),
        ("y ******", r"y (\S+)"),
    ],
)
def test_a_pattern_that_takes_part_of_a_number_fails(read, text, pattern):
    with pytest.raises(UnreadableResult, match="not all of one number"):
        read(text, pattern)


@settings(max_examples=20, derandomize=True, deadline=None)
@given(NUMBERS)
def test_no_slice_of_a_number_is_read_as_another(read, value):
    text = f"{value:.3E}"
    for start, end in combinations(range(len(text) + 1), 2):
        if (start, end) != (0, len(text)):
            with pytest.raises(UnreadableResult):
                read(text, f"^.{{{start}}}(.{{{end - start}}})")


@pytest.mark.parametrize("pattern", [None, r"^y = (\S+)"])
def test_a_number_is_whole_across_two_blocks(read, pattern):
    assert read("x\n" * (MAX_LINE // 2 - 3) + "y = 12345678\n", pattern) == 12345678


@pytest.mark.parametrize("filler", ["iteration 1, residual 1.0e-3" * 3 + "\n", "." * 85], ids=["lines", "one line"])
def test_a_large_output_takes_little_memory(tmp_path, filler):
    (tmp_path / "stdout").write_text(filler * 700_000 + "\ny = 2\n")
    tracemalloc.start()
    try:
        assert read_outputs(tmp_path / "stdout", ["y"]) == {"y": 2}
        assert tracemalloc.get_traced_memory()[1] < 20_000_000
    finally:
        tracemalloc.stop()
