"""Finds a table's nearest design. Distance is scaled by each column's range, and categories match exactly."""

import hashlib
import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.spatial import KDTree

from adda.evaluators import Match
from adda.formatting import did_you_mean
from adda.problem import Design, Mean, Outputs, Space, Value
from adda_evaluators.tables.table import Table


class Nearest:
    """A table as a `Lookup`. A design that the table holds several times is one design, with the mean of its rows."""

    def __init__(self, table: Table, declared: Space) -> None:
        self._table = table
        self.space = declared or Space.spanning(table.inputs)
        self._exact = [
            name
            for name, column in table.inputs.items()
            if isinstance(column[0], str) or (declared and declared[name].choices)
        ]
        self._scaled = [name for name in table.inputs if name not in self._exact]
        rows_of: defaultdict[tuple[Value, ...], list[int]] = defaultdict(list)
        for place, design in enumerate(zip(*table.inputs.values(), strict=True)):
            rows_of[design].append(place)
        self._repeats = {rows[0]: rows for rows in rows_of.values() if len(rows) > 1}
        self.designs = _Designs(table, firsts := [rows[0] for rows in rows_of.values()])

        points = np.array([table.inputs[name] for name in self._scaled] or [[0] * len(table)], float).T
        self._ranges = np.where((ranges := np.ptp(points, axis=0)) > 0, ranges, 1)
        groups = defaultdict(list)
        for place in firsts:
            groups[tuple([table.inputs[name][place] for name in self._exact])].append(place)
        self._groups = {labels: (rows, KDTree(points[rows] / self._ranges)) for labels, rows in groups.items()}

    def nearest(self, design: Design) -> Match:
        labels = tuple(design[name] for name in self._exact)
        if labels not in self._groups:
            for name, label in zip(self._exact, labels, strict=True):
                if label not in (known := set(self._table.inputs[name])):
                    raise ValueError(f"the table has no {name} {label!r}. {did_you_mean(label, map(str, known))[:500]}")
            raise ValueError(f"the table has no design with {dict(zip(self._exact, labels, strict=True))}.")
        for name in self._scaled:
            if isinstance(design[name], str):
                raise ValueError(f"{name} is {design[name]!r}, but must be a number.")
        rows, tree = self._groups[labels]
        distance, found = tree.query(np.array([design[name] for name in self._scaled] or [0]) / self._ranges)
        if not np.isfinite(distance):
            raise ValueError("it lies too far from every design in the table.")
        outputs = self._table.results(place := rows[int(found)])
        if same := [_measured(self._table.results(row)) for row in self._repeats.get(place, ())]:
            outputs |= Mean(same).values
        return Match(self._table.design(place), outputs, float(distance), _scatter(same) if same else {})

    def digest(self) -> str:
        digest = hashlib.sha256()
        for name, column in (self._table.inputs | self._table.outputs).items():
            labels = any(isinstance(value, str) for value in (column if name in self._exact else column[:1]))
            digest.update(name.encode() + (repr(column).encode() if labels else np.array(column, "<f8").tobytes()))
        return digest.hexdigest()


class _Designs(Sequence[Design]):
    """Made one at a time, since a table may have millions."""

    def __init__(self, table: Table, places: list[int]) -> None:
        self._table, self._places = table, places

    def __len__(self) -> int:
        return len(self._places)

    def __getitem__(self, at: Any) -> Any:
        return (
            _Designs(self._table, self._places[at]) if isinstance(at, slice) else self._table.design(self._places[at])
        )


def _scatter(rows: Sequence[Outputs]) -> dict[str, dict[str, Any]]:
    """The count and spread of each number that several of one design's rows give."""
    mean = Mean(rows)
    counts = Counter(name for outputs in rows for name, value in outputs.items() if not isinstance(value, str))
    return {
        name: {"n": n, "spread": spread if math.isfinite(spread) else None}
        for name, n in counts.items()
        if (spread := mean.spread(name)) is not None
    }


def _measured(outputs: Outputs) -> Outputs:
    """A blank cell reads as NaN, and means that nothing was measured."""
    return {name: value for name, value in outputs.items() if isinstance(value, str) or not math.isnan(value)}
