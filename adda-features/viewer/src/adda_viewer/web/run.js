// What the page knows of the run, and how it learns more.

const given = JSON.parse(document.getElementById("data").textContent);
document.getElementById("data").remove();

export const live = !given.answers;
export const pinned = live ? new URLSearchParams(location.search).get("run") : null;
export const run = { name: null, cursor: "", runs: [], problem: null, summary: null };

const FIELDS = ["id", "kind", "why", "state", "store", "delegation", "seconds", "repeats", "admissible", "lookup"];

/** `rows` has a list for each field, and `values` one for each input and output. A row is a place in those. */
function clear() {
  Object.assign(run, { steps: [], events: [], sessions: new Map(), values: new Map(), prior: 0, panelIds: new Map() });
  Object.assign(run, { inputs: new Set(), outputs: new Set(), made: new Map() });
  run.rows = Object.fromEntries(FIELDS.map((field) => [field, []]));
}

/** Prior rows follow the last evaluation in an update, and come first here. */
export function placeOf(id) {
  const place = Number(id.slice(1)) - 1;
  return id[0] === "E" ? run.prior + place : place < run.prior ? place : -1;
}

export const numberOf = (place) => place - run.prior + 1;
export const everyRow = () => Array.from(run.rows.id.keys());
export const column = (name) => run.values.get(name) ?? [];

function apply(update) {
  Object.assign(run, { runs: update.runs, problem: update.problem });
  if (update.problem) return;
  if (update.whole) {
    clear();
    run.prior = update.rows.id.length - update.rows.state.length;
    for (const name of Object.keys(update.summary.design_space ?? {})) run.inputs.add(name);
  }
  const { cursor, summary, panels, agents } = update;
  Object.assign(run, { name: update.run, cursor, summary, panels, agents });
  addRows(update.rows);
  // With several workers an evaluation can end after a later one, and the line must not run backwards.
  for (const [n, value] of update.steps) run.steps.push([Math.max(n, run.steps.at(-1)?.[0] ?? 0), value]);
  for (const session of update.sessions) run.sessions.set(session.name, session);
  for (const event of update.events) {
    run.events.push(event);
    const panel = panels.find(({ kinds }) => kinds.includes(event.kind));
    if (panel && typeof event.data.id === "string") run.panelIds.set(event.data.id, panel.name);
  }
}

function addRows(rows) {
  const places = rows.id.map(placeOf);
  const length = places.reduce((most, place) => Math.max(most, place + 1), run.rows.id.length);
  const put = (target, source, gaps) => {
    while (target.length < length) target.push(null);
    // One store's input may be another's output, so among those a gap leaves what is there.
    source.forEach((value, at) => (gaps && value === null) || (target[places[at]] = value));
  };
  rows.delegation.forEach((name, at) => run.rows.id[places[at]] || run.made.set(name, (run.made.get(name) ?? 0) + 1));
  for (const field of FIELDS) put(run.rows[field], rows[field]);
  for (const side of ["inputs", "outputs"]) {
    for (const [name, values] of rows[side]) {
      run[side].add(name);
      if (!run.values.has(name)) run.values.set(name, []);
      put(column(name), values, true);
    }
  }
}

export function address(kind, name = "", after = "") {
  return `${kind}?${new URLSearchParams({ run: kind === "update" ? (pinned ?? "") : run.name, name, after })}`;
}

/** In a saved file, undefined means that there was nothing to hold. */
export async function ask(kind, name = "", after = "") {
  if (!live) return given.answers[`${kind}/${name}`];
  try {
    const response = await fetch(address(kind, name, after));
    if (response.ok) return await response.json();
  } catch {
    // As for a refusal.
  }
  throw new Unanswered();
}

/** The next poll tells the reader. */
export class Unanswered extends Error {}

export async function poll() {
  try {
    apply(await ask("update", "", run.cursor));
  } catch {
    run.problem = "adda view is not answering, so this may be out of date. The page goes on trying.";
  }
}

/** The divisor and unit in which a column is shown. The record stays in raw units. */
export function shownAs(name, { objective, design_space } = run.summary) {
  const scaled = objective?.column === name && objective.unit_label;
  const unit = scaled ? scaled.label : design_space?.[name]?.unit;
  return { divisor: scaled ? scaled.divide_by : 1, unit, title: unit ? `${name} (${unit})` : name };
}

export function shown(name, value, summary) {
  return typeof value === "number" ? value / shownAs(name, summary).divisor : value;
}

clear();
apply(given.update);
given.update = null;
