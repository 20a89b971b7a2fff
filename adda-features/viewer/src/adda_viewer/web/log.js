// Diagnostics, retrospectives, and the events themselves, whichever plugin wrote them.

import { badge, empty, facts, fill, fold, h, heading, select } from "adda/dom.js";
import { clock, count, plain } from "adda/format.js";
import { detail, linked } from "adda/route.js";
import { run } from "adda/run.js";

const PAGE = 50;
const when = ({ time }) => h("time", clock(time - run.summary.began));
const who = ({ data }) => [h("b", data.agent), data.delegation && detail(data.delegation)];

export function log() {
  const parts = [
    section("Diagnostics", "None: no tool call was refused, and no monitor spoke.", (event) => event.kind === "diagnostic", (event) => event.data.event, diagnostic),
    section("Retrospectives", "No agent has given one yet.", (event) => event.kind === "retrospective", (event) => event.data.agent, retrospective),
    section("Events", "None.", () => true, (event) => event.kind, anyEvent),
  ];
  return {
    node: h(".stack", h(".pair", parts[0].node, parts[1].node), parts[2].node),
    update: () => parts.forEach((part) => part.update()),
  };
}

function section(title, none, belongs, groupOf, draw) {
  const [top, list] = [h(""), h(".items")];
  let [chosen, limit] = ["", PAGE];
  function update() {
    const [all, groups] = [run.events.filter(belongs), new Map()];
    for (const event of all) groups.set(groupOf(event), (groups.get(groupOf(event)) ?? 0) + 1);
    const events = groups.has(chosen) ? all.filter((event) => groupOf(event) === chosen) : all;
    const options = [["", `all (${count(all.length)})`], ...[...groups].sort().map(([name, n]) => [name, `${name} (${count(n)})`])];
    fill(top, heading(title, all.length > 0 && select(title, options, chosen, (name) => ((chosen = name), update()))));
    fill(list,
      events.slice(0, limit).map(draw), !events.length && empty(none),
      events.length > limit && h("button", { onclick: () => ((limit *= 4), update()) }, `Show more of the other ${count(events.length - limit)}`));
  }
  return { node: h(`section.card.${title.toLowerCase()}`, top, list), update };
}

function diagnostic(event) {
  const { event: name, message, details: { tool } } = event.data;
  return h(".item", h(".heading", badge(name, "warn"), who(event), tool && h("code", tool), h("span.push", when(event))), h("p.prose", linked(message)));
}

function retrospective(event) {
  const { least_sure, friction } = event.data;
  return h(".item", h(".heading", who(event), h("span.push", when(event))), facts([["Least sure of", linked(least_sure)], ["In the way", linked(friction)]]));
}

function anyEvent(event) {
  const fields = Object.entries(event.data).filter(([key, value]) => key !== "line" && value != null);
  const gist = event.line ?? fields.map(([, value]) => value).filter((value) => typeof value === "string").join(" · ").slice(0, 200);
  const entry = fold([when(event), h("code", event.kind), h("span.gist", linked(gist))], facts([["position", String(event.seq)], ...fields.map(([key, value]) => [key, linked(plain(value))])]));
  entry.classList.add("event");
  return entry;
}
