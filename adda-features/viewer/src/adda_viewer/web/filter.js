// The filter over the designs: terms such as `cost < 2`, `material = steel` or `D003`, separated by commas.

import { KINDS, labelOf } from "adda/kinds.js";
import { column, everyRow, numberOf, run, shownAs } from "adda/run.js";

const COMPARE = {
  "<=": (a, b) => a <= b, ">=": (a, b) => a >= b, "<": (a, b) => a < b, ">": (a, b) => a > b,
  "=": (a, b) => a === b, "!=": (a, b) => a !== b,
};

/** A comma inside double quotes separates nothing. */
export const termsOf = (text = "") => (text.match(/(?:"(?:\\.|[^"])*"?|[^,"])+/g) ?? []).map((term) => term.trim()).filter(Boolean);
export const quoted = (word) => (/[,"<>=!]/.test(word) ? JSON.stringify(word) : word);
const unquoted = (word) => (/^".*"$/.test(word) ? word.slice(1, -1).replace(/\\(.)/g, "$1") : word);

/** [name, operator, value], or null for a term that is only words. */
export function comparison(term) {
  const parts = /^("(?:\\.|[^"])*"|[^<>=!]*?)\s*(<=|>=|!=|==|<|>|=)\s*(.*)$/.exec(term);
  return parts && [unquoted(parts[1]), parts[2].replace("==", "="), unquoted(parts[3])];
}

function reader(name) {
  const known = [...run.values.keys()];
  const found = run.values.has(name) ? name : known.find((each) => each.toLowerCase() === name.toLowerCase());
  if (found) {
    const [values, { divisor }] = [column(found), shownAs(found)];
    return (place) => (typeof values[place] === "number" ? values[place] / divisor : values[place]);
  }
  if (name === "#") return (place) => (place < run.prior ? null : numberOf(place));
  if (["state", "store", "delegation", "seconds"].includes(name)) return (place) => run.rows[name][place];
  throw new Error(`There is no column "${name}". Use one of: ${[...known, "#", "state", "store", "delegation", "seconds"].join(", ")}.`);
}

function test(term) {
  const { id, kind, state, store, delegation, why } = run.rows;
  const parts = comparison(term);
  if (!parts) {
    const [word, upper] = [unquoted(term).toLowerCase(), term.toUpperCase()];
    const wanted = Object.keys(KINDS).find((each) => labelOf(each) === word);
    if (wanted) return (place) => kind[place] === wanted;
    // Several ids in one term mean any of them.
    const ids = new Set(upper.split(/\s+/));
    if (/^([EPD]\d+\s*)+$/.test(upper)) return (place) => ids.has(id[place]) || ids.has(delegation[place]);
    const fields = [state, store, why, ...run.values.values()];
    return (place) => fields.some((field) => typeof field[place] === "string" && field[place].toLowerCase().includes(word));
  }
  const [name, operator, text] = parts;
  const [read, compare, value] = [reader(name), COMPARE[operator], text === "" ? NaN : Number(text)];
  if (Number.isNaN(value) && (text === "" || !["=", "!="].includes(operator))) {
    throw new Error(`"${term}" needs a number after ${operator}, such as 2.5 or 1e-3.`);
  }
  return (place) => {
    const cell = read(place);
    if (typeof cell === "number") return compare(cell, value);
    return cell != null && ["=", "!="].includes(operator) && compare(String(cell).toLowerCase(), text.toLowerCase());
  };
}

/** The rows that pass every term. Throws an Error that says what is wrong with one. */
export function filtered(text) {
  return termsOf(text).map(test).reduce((places, passes) => places.filter(passes), everyRow());
}

/** The filter with new ranges, given as [name, low, high] or [name, label], in place of its terms on those columns. */
export function narrowed(text, ranges) {
  const kept = termsOf(text).filter((term) => !ranges.some(([name]) => comparison(term)?.[0] === name));
  const added = ranges.flatMap(([name, low, high]) => {
    if (high === undefined) return `${quoted(name)} = ${quoted(String(low))}`;
    const digits = Math.min(17, 3 + Math.max(0, Math.ceil(Math.log10(Math.max(Math.abs(low), Math.abs(high)) / (high - low || 1)))));
    return [`>= ${Number(low.toPrecision(digits))}`, `<= ${Number(high.toPrecision(digits))}`].map((end) => `${quoted(name)} ${end}`);
  });
  return [...kept, ...added].join(", ");
}
