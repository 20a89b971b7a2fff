// The kinds of row. Each differs from the others in shape as well as in colour.

import { h } from "adda/dom.js";
import { run } from "adda/run.js";

const CROSS = "path://M0 1.6 1.6 0 5 3.4 8.4 0 10 1.6 6.6 5 10 8.4 8.4 10 5 6.6 1.6 10 0 8.4 3.4 5z";

/** In the order that they are drawn, last on top. */
export const KINDS = {
  prior: { label: "prior", colour: "faint", symbol: "rect" },
  superseded: { label: "superseded", colour: "faint", symbol: "triangle" },
  unscored: { label: "not scored", colour: "faint", symbol: "diamond" },
  other: { label: "weaker evidence", colour: "other", symbol: "diamond" },
  running: { label: "running", colour: "accent" },
  infeasible: { label: "infeasible", colour: "amber", symbol: "circle", hollow: true },
  failed: { label: "failed", colour: "bad", symbol: CROSS },
  feasible: { label: "feasible", colour: "accent", symbol: "circle" },
};

const WITH_NO_OBJECTIVE = { feasible: "ok", infeasible: "not finite" };

export const labelOf = (kind) => (!run.summary.objective && WITH_NO_OBJECTIVE[kind]) || KINDS[kind].label;
export const mark = (kind, text = labelOf(kind)) => h("span.kind", h(`i.mark.${kind}`), text);

export function markOfRow(place) {
  const kind = run.rows.kind[place];
  return mark(kind, kind === "failed" ? run.rows.state[place] : labelOf(kind));
}

/** [kind, how many] for those that occur among these rows. */
export function tally(places) {
  const counts = Object.fromEntries(Object.keys(KINDS).reverse().map((kind) => [kind, 0]));
  for (const place of places) counts[run.rows.kind[place]]++;
  return Object.entries(counts).filter(([, n]) => n);
}
