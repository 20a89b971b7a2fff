// The first screen: what is the result, can I trust it, and what is happening now?

import { badge, empty, facts, fill, fold, h, heading, table } from "adda/dom.js";
import { quoted } from "adda/filter.js";
import { STATUS_TONES, clock, count, dollars, duration, number, plural } from "adda/format.js";
import { progress } from "adda/progress.js";
import { designs, detail, linked, to } from "adda/route.js";
import { address, column, everyRow, live, run, shown, shownAs } from "adda/run.js";

const EVIDENCE = {
  metered: "adda called your evaluator",
  lookup: "rows of your table",
  "agent-written": "an agent wrote the evaluator",
  "self-reported": "nothing measured it",
};
const RUNG_SIGNS = { passed: "✓", noted: "!", stopped: "✕", current: "", ahead: "" };

export function overview() {
  const [chart, cards] = [progress(), new Map()];
  const card = (draw) => [...cards.set(draw, h(`section.card.${draw.name}`)).values()].at(-1);
  return {
    node: h(".overview",
      h(".stack", card(result), chart.node, card(constraints), card(stages), card(stores), card(brief)),
      h(".stack", card(trust), card(now))),
    update() {
      for (const [draw, node] of cards) fill(node, draw(run.summary));
      chart.update();
    },
  };
}

function figure(name, value, selector) {
  const { unit } = shownAs(name);
  return h(selector, h("span.name", name), h("span.value", number(shown(name, value)), unit && h("small", ` ${unit}`)));
}

function result({ status, objective, headline, best, answer, least_sure, states, files }) {
  const open = status === "RUNNING";
  const goal = objective && `${objective.direction === "min" ? "minimise" : "maximise"} ${objective.column}`;
  const main = headline && (objective ? [[objective.column, headline.value]] : Object.entries(headline.outputs));
  const none = !objective ? "No objective is declared" : !states.ok ? `No result${open ? " yet" : ""}` : `No feasible design${open ? " so far" : ""}`;
  return [
    heading(open ? "Result so far" : "Result", h("span.soft", { title: objective?.text }, goal), live && files.map(([label, path]) => h("a.button", { href: address("download", path), download: true }, label))),
    headline
      ? h(".answer",
          h("", main.map(([name, value]) => figure(name, value, ".figure.lead")),
            h("p.soft", detail(headline.id), headline.store !== "default" && ` in ${headline.store}`, ` · ${headline.repeats}`)),
          h(".design", Object.entries(headline.inputs).map(([name, value]) => figure(name, value, ".figure"))))
      : h("p.none", none),
    best && best.value !== headline?.value && h("p.callout", { "data-tone": "warn" },
      "The best on the record is ", detail(best.id), `, at ${number(shown(objective.column, best.value))} (${best.evidence}, in ${best.store}). It is not the headline.`),
    answer && h("p.prose.said", linked(answer)),
    answer && least_sure && h("p.prose.soft.said", "Least sure of: ", linked(least_sure)),
  ];
}

function trust({ status, reason, evidence, reviewed_by, sandbox, features_off, caveats, ladder, resumes }) {
  const draft = status === "UNGATED" || status === "FAILED";
  const rung = ({ label, state, message }) => {
    const line = [h("i", { title: state, "aria-label": state }, RUNG_SIGNS[state]), h("span", label)];
    const explained = message && state !== "passed";
    return h(`li.${state}`, explained ? h("details", { open: state === "stopped" }, h("summary", line), h("p.prose", linked(message))) : line);
  };
  return [
    h(".status", { "data-tone": STATUS_TONES[status] }, h("strong", status), h("span.prose", linked(reason))),
    facts([
      ["Evidence", [evidence, EVIDENCE[evidence] && h("span.soft", ` · ${EVIDENCE[evidence]}`)]],
      ["Reviewer", reviewed_by ?? (status === "RUNNING" ? "none yet" : "none")],
      ["Sandbox", sandbox],
      ["Switched off", features_off.join(", ")],
      resumes > 0 && ["Resumed", plural(resumes, "time")],
    ]),
    [...(draft ? ["The result is unaudited. Treat it as a draft."] : []), ...caveats].map((text) => h("p.callout", { "data-tone": "warn" }, text)),
    heading("Closing ladder", h("span.soft", ladder.attempts ? `call ${ladder.attempts} of Done` : "not yet tried")),
    h("ol.ladder", ladder.rungs.map(rung)),
  ];
}

function gauge(label, used, limit, format, note) {
  return h(".gauge",
    h("span.name", label),
    h("span", h("b", format(used)), limit != null && h("span.soft", ` of ${format(limit)}`), note && h("span.soft", ` · ${note}`)),
    limit != null && h(".bar", { "data-tone": used > limit ? "warn" : "" }, h("i", { style: { width: `${Math.min(100, (100 * used) / (limit || 1))}%` } })));
}

function now(summary) {
  const { status, usage, states, quiet, began } = summary;
  const working = [...run.sessions.values()].filter(({ spans }) => spans.length && spans.at(-1)[1] == null);
  const trouble = Object.entries(states).filter(([state, n]) => n && state !== "ok").map(([state, n]) => `${count(n)} ${state}`);
  const lines = run.events.slice(-300).filter((event) => event.line).slice(-4).reverse();
  return [
    heading(status === "RUNNING" ? "Now" : "What it used", quiet > 60 && h("span.soft", `last event ${duration(quiet)} ago`)),
    working.length > 0 && h("ul.working", working.map(({ name, agent, tool }) => h("li", h("i.pulse"), detail(name, agent), name !== agent && h("span.soft", name), h("code", tool ?? "starting")))),
    gauge("Evaluations", summary.charged, summary.eval_budget ?? summary.eval_limit, count, trouble.join(", ")),
    gauge("Time", summary.seconds + quiet, summary.budget, clock),
    usage.calls ? gauge("Cost", usage.cost_usd, summary.budget_usd, dollars, plural(usage.calls, "model call")) : gauge("Cost", 0, null, () => "no model calls"),
    usage.calls > 0 && gauge("Tokens", usage.input_tokens, null, (n) => `${count(n)} in`, `${count(usage.cached_tokens)} cached · ${count(usage.output_tokens)} out`),
    heading("Latest", h("a", { href: to({ tab: "Log" }) }, "All events")),
    h("ul.latest", lines.map(({ time, line }) => h("li", h("time", clock(time - began)), h("span", linked(line))))),
  ];
}

function constraints({ limits, headline }) {
  if (!limits.length) return [];
  const rows = [...new Set(limits.map((limit) => limit.column))].map((name) => {
    const sides = limits.filter((limit) => limit.column === name);
    const { end, slack } = sides.reduce((a, b) => (a.slack <= b.slack ? a : b));
    const margin = headline && (end ? `${number((100 * slack) / Math.abs(end), 2)}%` : number(slack, 3));
    const required = sides.map((limit) => `${limit.side === "min" ? "≥" : "≤"} ${number(shown(name, limit.end))}`).join(" and ");
    return [name, required, number(shown(name, headline?.outputs[name])), sides.some((limit) => limit.binds) ? badge("at the limit") : margin];
  });
  return [heading("Constraints"), table(["Output", "Limit", ["Headline", "number"], ["Margin", "number"]], rows)];
}

/** The funnel if stages are declared. Otherwise 0/1 outputs are only flags, since nothing says that they are in order. */
function stages({ funnel }) {
  const ended = everyRow().filter((place) => run.rows.admissible[place] && run.rows.kind[place] !== "running");
  if (funnel.length) {
    let left = ended;
    const stage = (name, n, terms) => h(".stage", h("span.name", name), h(".bar", h("i", { style: { width: `${(100 * n) / (ended.length || 1)}%` } })), designs(terms.join(", "), count(n)));
    const bars = funnel.map((name, at) => {
      const values = column(name);
      left = left.filter((place) => values[place] === 1);
      return stage(name, left.length, funnel.slice(0, at + 1).map((each) => `${quoted(each)} = 1`));
    });
    return [heading("Funnel", h("span.soft", "evaluations that pass each stage in turn")), stage("evaluated", ended.length, []), bars];
  }
  const flags = [...run.outputs].flatMap((name) => {
    const values = column(name);
    if (!ended.every((place) => values[place] == null || values[place] === 0 || values[place] === 1)) return [];
    const known = ended.filter((place) => values[place] != null);
    const ones = known.filter((place) => values[place] === 1).length;
    return known.length ? [[name, designs(`${quoted(name)} = 1`, count(ones)), count(known.length)]] : [];
  });
  return flags.length ? [heading("Flags", h("span.soft", "0/1 outputs, each counted by itself")), table(["Output", ["Ones", "number"], ["Of", "number"]], flags)] : [];
}

function stores({ stores: all, objective }) {
  if (all.length < 2 && !all[0]?.missing.length) return [];
  const counts = new Map();
  for (const name of run.rows.store) counts.set(name, (counts.get(name) ?? 0) + 1);
  const standing = ({ missing, trusted }) => {
    if (missing.length) return [badge("not scored", "warn"), h("span.soft", ` lacks ${missing.join(", ")}`)];
    return trusted ? "may give the headline" : "cannot give the headline";
  };
  const rows = all.map((store) => [
    store.name, store.evidence, designs(`store = ${store.name}`, count(counts.get(store.name) ?? 0)),
    store.best && [`${number(shown(objective.column, store.best.value))} `, detail(store.best.id)], standing(store),
  ]);
  return [heading("Stores"), table(["Name", "Evidence", ["Rows", "number"], ["Best", "number"], "Standing"], rows)];
}

function brief() {
  const text = run.events.findLast(({ kind }) => kind === "run.started" || kind === "run.resumed").data.brief;
  return [fold(h("h2", "Problem statement"), text ? h("p.prose", text) : empty("It is empty."))];
}
