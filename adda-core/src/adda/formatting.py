"""The record in adda's own words and formats, so that every part says a thing the same way."""

from adda.errors import did_you_mean
from adda.record.describe import (
    describe_coverage,
    describe_record,
    describe_repeats,
    describe_result,
    describe_rows,
    describe_spending,
    describe_store,
    number,
    plural,
)
from adda.record.views import as_csv, caveats, evaluations_csv, strict_json
from adda.study.yaml12 import dump_yaml
from adda.terminal.narration import narrate
from adda.terminal.text import printable

__all__ = [
    "as_csv",
    "caveats",
    "describe_coverage",
    "describe_record",
    "describe_repeats",
    "describe_result",
    "describe_rows",
    "describe_spending",
    "describe_store",
    "did_you_mean",
    "dump_yaml",
    "evaluations_csv",
    "narrate",
    "number",
    "plural",
    "printable",
    "strict_json",
]
