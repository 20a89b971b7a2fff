// The order in which columns and rows are shown.

import { column, placeOf, run } from "adda/run.js";

export function valueColumns() {
  const { objective } = run.summary;
  return [...new Set([objective?.column, ...run.inputs, ...run.outputs])].filter((name) => run.values.has(name));
}

/** The headline, then feasible rows from the best down, then the other kinds. */
export function ranked(places) {
  const { objective, headline } = run.summary;
  if (!objective) return places;
  const [values, sign, first] = [column(objective.column), objective.direction === "min" ? 1 : -1, headline && placeOf(headline.id)];
  const order = Object.fromEntries(["feasible", "other", "infeasible", "running", "failed", "unscored", "superseded", "prior"].map((kind, at) => [kind, at]));
  const [group, score] = [new Int8Array(run.rows.id.length), new Float64Array(run.rows.id.length)];
  for (const place of places) {
    group[place] = place === first ? -1 : order[run.rows.kind[place]];
    score[place] = typeof values[place] === "number" ? sign * values[place] : Number.MAX_VALUE;
  }
  return places.toSorted((a, b) => group[a] - group[b] || score[a] - score[b]);
}

/** Numbers, then labels, then gaps, whichever way it is sorted. */
export function sortedBy(places, read, sign) {
  const tier = (value) => (typeof value === "number" ? 0 : value == null ? 2 : 1);
  return places.toSorted((first, second) => {
    const [a, b] = [read(first), read(second)];
    return tier(a) - tier(b) || (a < b ? -sign : a > b ? sign : 0);
  });
}
