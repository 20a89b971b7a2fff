// Who did what: the timeline, the graph, and each delegation.

import { chart } from "adda/charts.js";
import { badge, empty, fill, h, heading, table } from "adda/dom.js";
import { STATE_TONES, clock, count, dollars, duration, plural } from "adda/format.js";
import { graph } from "adda/graph.js";
import { designs, detail, linked, to } from "adda/route.js";
import { run } from "adda/run.js";

const present = () => run.summary.latest + run.summary.quiet;
export const timeSpent = ({ spans }) => spans.reduce((total, [start, end]) => total + (end ?? present()) - start, 0);

export function agents() {
  const [lanes, list, usage] = [h("section.card.timeline"), h("section.card.delegations"), h("section.card")];
  const plot = chart(".graph", "The agents, and who may delegate to whom");
  return {
    node: h(".stack", lanes, list, h(".pair", h("section.card", heading("Graph"), h(".scroll", plot.node)), usage)),
    update() {
      fill(lanes, timeline());
      fill(list, heading("Delegations"), delegations());
      fill(usage, heading("Who played each agent"), players());
      plot.draw(graph);
    },
  };
}

/** Seconds at work up to a moment. The time before each resume is left out. */
function atWork(time) {
  let idle = 0;
  run.events.forEach((event, at) => {
    if (event.kind === "run.resumed" && event.time <= time) idle += event.time - run.events[at - 1].time;
  });
  return time - run.summary.began - idle;
}

function timeline() {
  const sessions = [...run.sessions.values()].filter(({ spans }) => spans.length);
  const whole = Math.max(atWork(present()), 0.001);
  const share = (seconds) => `${(100 * seconds) / whole}%`;
  const lane = (session) => {
    const { name, agent, position, delegation, spans } = session;
    const tone = delegation ? { failed: "bad", cancelled: "warn" }[delegation.state] : null;
    const bar = ([start, end]) => h(`i.${position}`, { "data-tone": tone, "data-open": end == null, style: { left: `min(${share(atWork(start))}, 100% - 4px)`, width: share((end ?? present()) - start) } });
    return h("a.lane", { href: to({ show: name }), title: delegation?.intent.slice(0, 300) },
      h("span.who", h("b", name), !name.startsWith(agent) && h("span.soft", ` ${agent}`)), h("span.track", spans.map(bar)), h("span.soft.took", duration(timeSpent(session))));
  };
  const ticks = [0, 0.25, 0.5, 0.75, 1].map((part) => h("span", whole < 20 ? duration(part * whole) : clock(part * whole)));
  return [
    heading("Timeline", h("span.soft", "Open a lane for its transcript")),
    sessions.length ? [h(".lane.soft", h("span"), h("span.ticks", ticks)), sessions.map(lane)] : empty("No agent has begun."),
  ];
}

/** What gates added to a delegation, such as the hypotheses that it tests. */
export function tags({ args, store, allowance }) {
  const namespace = store === "default" ? null : store;
  const words = Object.entries({ ...args, namespace, allowance }).filter(([, value]) => value != null && value !== false);
  return words.map(([key, value]) => {
    const name = key.replace(/^is_|_ids$/g, "").replaceAll("_", " ");
    return badge(value === true ? name : [`${name} `, linked(Array.isArray(value) ? value.join(", ") : JSON.stringify(value).replace(/^"|"$/g, ""))]);
  });
}

function delegations() {
  const all = [...run.sessions.values()].filter(({ delegation }) => delegation);
  const item = ({ name, delegation }) => h(".item",
    h(".heading", detail(name), h("b", `${delegation.source} → ${delegation.target}`), badge(delegation.state, STATE_TONES[delegation.state]), tags(delegation),
      h("span.push", run.made.has(name) ? designs(name, plural(run.made.get(name), "evaluation")) : h("span.soft", "no evaluations"))),
    h("p.prose.clamp", linked(delegation.intent.slice(0, 1000))));
  return all.length ? all.map(item) : empty("Nothing has been delegated.");
}

function players() {
  const used = new Map(Object.entries(run.agents));
  const rows = Object.entries(run.summary.players).map(([agent, player]) => {
    const total = used.get(agent);
    const spent = total ? [count(total.calls), count(total.input_tokens), count(total.output_tokens), dollars(total.cost_usd)] : ["0", "", "", ""];
    return [agent, player, ...(used.size ? spent : [])];
  });
  return table(["Agent", "Played by", ...(used.size ? ["Calls", "Tokens in", "Out", "Cost"].map((title) => [title, "number"]) : [])], rows);
}
