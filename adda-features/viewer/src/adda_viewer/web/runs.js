// A study's runs, side by side.

import { axis, chart, extent, rules, stepLine } from "adda/charts.js";
import { badge, fill, h, heading, table } from "adda/dom.js";
import { STATUS_TONES, clock, count, dollars, number, runName } from "adda/format.js";
import { ask, live, run, shown, shownAs } from "adda/run.js";

const INKS = ["#2f6fed", "#e07b16", "#1a9e77", "#c2459b", "#8a63d2", "#a3851a", "#1d9cc4", "#d6454f"];

export function runs() {
  const [list, note, plot] = [h("section.card.runs"), h(""), chart(".tall", "The best so far in each run")];
  const curves = h("section.card", note, plot.node);
  let drawn;
  return {
    node: h(".stack", list, curves),
    async update() {
      const all = (await ask("runs")).toReversed().map((each, at) => ({ ...each, ink: INKS[at % INKS.length] }));
      const { objective } = run.summary;
      const alike = objective ? all.filter((each) => each.objective?.text === objective.text && each.steps.length) : [];
      const columns = ["Run", "Status", ["Headline", "number"], "Evidence", ...["Evaluations", "Time", "Tokens", "Cost", "Seed"].map((title) => [title, "number"]), "Played by", "Switched off"];
      fill(list, heading("Runs"), table(columns, all.map((each) => line(each, alike.includes(each)))));
      fill(note, heading("Best so far", alike.length < all.length && h("span.soft", "runs with a feasible design and this run's objective")));
      curves.hidden = !alike.length;
      const key = JSON.stringify([matchMedia("(prefers-color-scheme: dark)").matches, alike.map((each) => [each.name, each.rows, each.steps.length])]);
      if (alike.length && drawn !== key) plot.draw(() => option(alike, objective.column));
      drawn = key;
    },
  };
}

function line(each, plotted) {
  const title = runName(each.name);
  const name = h("span.kind", h("i.mark.line", { style: { background: plotted ? each.ink : "none" } }),
    each.name === run.name ? h("b", title) : live ? h("a", { href: `?${new URLSearchParams({ run: each.name })}` }, title) : title);
  if (each.problem) return [name, h("span", { title: each.problem }, badge("unreadable", "bad"))];
  const { headline, objective, usage } = each;
  const unit = objective?.unit_label?.label;
  const tokens = usage.input_tokens == null || usage.output_tokens == null ? null : usage.input_tokens + usage.output_tokens;
  return [
    name, h("span", { title: each.reason }, badge(each.status, STATUS_TONES[each.status])),
    !headline ? "none" : objective ? `${objective.column} ${number(shown(objective.column, headline.value, each))}${unit ? ` ${unit}` : ""}` : headline.id,
    each.evidence, count(each.charged), clock(each.seconds), count(tokens), dollars(usage.cost_usd), String(each.seed),
    [...new Set(Object.values(each.players))].join(", "), each.features_off.join(", "),
  ];
}

function option(alike, name) {
  const lines = alike.map((each) => {
    let furthest = 0;
    const corners = each.steps.map(([n, value]) => [(furthest = Math.max(furthest, n)), shown(name, value)]);
    return { ...stepLine(runName(each.name), corners, each.rows, each.ink), silent: false, triggerLineEvent: true };
  });
  const [low, high] = extent(lines.flatMap((each) => each.data), ([, value]) => value);
  return {
    grid: { left: 8, right: 14, top: 14, bottom: 26 },
    xAxis: axis("evaluation", { min: 0, minInterval: 1, splitLine: { show: false }, axisLabel: { formatter: count } }),
    yAxis: axis(shownAs(name).title, { type: low > 0 && high / low > 1000 ? "log" : "value" }),
    series: [{ ...lines[0], markLine: rules() }, ...lines.slice(1)],
  };
}
