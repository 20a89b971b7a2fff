// Where the reader is, kept in the address so that Back, reloading and links all work.

import { h } from "adda/dom.js";
import { placeOf, run } from "adda/run.js";

/** `tab`, `show` (the drawer), `filter` (the designs) and `card` (in a plugin's tab). */
export const route = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

export function to(changes) {
  return `#${new URLSearchParams(Object.entries({ ...route(), ...changes }).filter(([, value]) => value))}`;
}

export function go(changes) {
  location.hash = to(changes);
}

/** As `go`, for changes too small to go Back through. */
export function adjust(changes) {
  history.replaceState(null, "", to(changes));
  redraw();
}

export const redraw = () => dispatchEvent(new Event("redraw"));
export const detail = (id, text = id) => h("a.id", { href: to({ show: id }) }, text);
export const designs = (filter, text) => h("a", { href: to({ tab: "Designs", filter, show: "" }) }, text);

function link(word) {
  if (/^E[1-9]\d*$/.test(word) && run.rows.id[placeOf(word)]) return detail(word);
  if (run.sessions.get(word)?.delegation) return detail(word);
  const tab = run.panelIds.get(word);
  return tab ? h("a.id", { href: to({ tab: `panel:${tab}`, card: word, show: "" }) }, word) : word;
}

/** Text, in which the ids of evaluations, delegations and plugins' cards are links. */
export function linked(text) {
  return String(text ?? "").split(/\b([A-Z]+\d+)\b/).map((part, place) => (place % 2 ? link(part) : part));
}
