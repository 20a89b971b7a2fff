// What every chart shares: the theme, axes, and rows as points.

import { h } from "adda/dom.js";
import { number } from "adda/format.js";
import { KINDS, markOfRow } from "adda/kinds.js";
import { go } from "adda/route.js";
import { column, placeOf, run, shown, shownAs } from "adda/run.js";

const FEW = 1500;
const STAR = "path://M50 0 63 34 100 37 72 60 81 96 50 76 19 96 28 60 0 37 37 34z";
const NOT_FINITE = new Set(["NaN", "Infinity", "-Infinity"]);
const mouse = matchMedia("(pointer: fine)").matches;

export const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();

/** A chart is drawn only while it is on the screen. `draw` takes a function that gives ECharts' option. */
export function chart(selector, label, handlers = {}) {
  const node = h(`.chart${selector}`, { role: "img", "aria-label": label });
  let instance, make, stale, visible, held;
  const paint = () => {
    if (!stale || !visible || held || !node.clientWidth) return;
    stale = false;
    if (!instance) {
      instance = echarts.init(node);
      instance.on("click", ({ data }) => data?.id && go({ show: data.id }));
      instance.getZr().on("dblclick", () => handlers.reset?.());
      for (const [event, handler] of Object.entries(handlers)) instance.on(event, handler);
    }
    instance.resize();
    instance.setOption({ ...theme(), ...make(node.clientWidth, node.clientHeight) }, true);
    if (handlers.brushEnd && mouse) instance.dispatchAction({ type: "takeGlobalCursor", key: "brush", brushOption: { brushType: "rect" } });
    node.dataset.drawn = "";
  };
  const watchers = [
    new IntersectionObserver((entries) => ((visible = entries.at(-1).isIntersecting), paint()), { rootMargin: "100px" }),
    new ResizeObserver(() => instance && instance.getWidth() !== node.clientWidth && ((stale = true), paint())),
  ];
  for (const watcher of watchers) watcher.observe(node);
  // A live update must not snatch away a drag.
  node.onpointerdown = () => {
    held = true;
    const done = new AbortController();
    const release = () => (done.abort(), setTimeout(() => ((held = false), paint())));
    for (const end of ["pointerup", "pointercancel"]) addEventListener(end, release, { signal: done.signal });
  };
  return { node, draw: (option) => ((make = option), (stale = true), paint()) };
}

function theme() {
  return {
    animation: false,
    textStyle: { fontFamily: getComputedStyle(document.body).fontFamily, color: colour("soft") },
    tooltip: {
      confine: true, transitionDuration: 0, backgroundColor: colour("card"), borderColor: colour("line"),
      textStyle: { color: colour("ink"), fontSize: 12 },
      // Given a string, ECharts would take it for HTML.
      formatter: ({ data, seriesName }) => (data?.id && !data.tip ? rowTip(data.id) : h(".tip", data?.tip ?? seriesName)),
    },
  };
}

function rowTip(id) {
  const place = placeOf(id);
  const names = [...new Set([run.summary.objective?.column, ...run.inputs, ...run.outputs])];
  const lines = names.filter((name) => column(name)[place] != null).slice(0, 8);
  return h(".tip",
    h(".heading", h("b", id), markOfRow(place)),
    h("dl.facts", lines.map((name) => [h("dt", name), h("dd", number(shown(name, column(name)[place]), 6))])),
    run.rows.why[place] && h("p.soft", run.rows.why[place].slice(0, 200)));
}

export const brush = () => ({
  toolbox: { show: false },
  brush: { xAxisIndex: 0, yAxisIndex: 0, seriesIndex: [], transformable: false, brushStyle: { color: colour("wash"), borderColor: colour("accent") } },
});

export function axis(name, more = {}) {
  const line = { lineStyle: { color: colour("line") } };
  return {
    type: "value", scale: true, name, nameLocation: "middle", nameGap: 28,
    nameTextStyle: { color: colour("soft") }, nameTruncate: { maxWidth: 260 },
    axisLine: { show: false, onZero: false, ...line }, axisTick: { show: false }, splitLine: { lineStyle: { color: colour("grid") } },
    ...more,
    axisLabel: { color: colour("soft"), hideOverlap: true, formatter: (value) => number(value, 10), ...more.axisLabel },
  };
}

/** How a column lies along an axis over these rows: `at(place)` is a number or null, and `labels` name categories. */
export function scaleOf(name, places) {
  const [values, variable, { divisor, title }] = [column(name), run.summary.design_space?.[name], shownAs(name)];
  const isLabel = (value) => value != null && typeof value !== "number" && !NOT_FINITE.has(value);
  if (variable?.choices || places.some((place) => isLabel(values[place]))) {
    const order = new Map((variable?.choices ?? []).map((label, index) => [String(label), index]));
    const at = (place) => {
      if (values[place] == null) return null;
      if (!order.has(String(values[place]))) order.set(String(values[place]), order.size);
      return order.get(String(values[place]));
    };
    places.forEach(at);
    return { name, title, at, labels: [...order.keys()], low: 0, high: order.size - 1 };
  }
  const at = (place) => (typeof values[place] === "number" ? values[place] / divisor : null);
  const [low, high] = extent(places, at);
  return { name, title, at, low, high, log: low > 0 && (variable ? variable.log : high / low > 1000) };
}

export function extent(items, read) {
  let [low, high] = [Infinity, -Infinity];
  for (const item of items) {
    const value = read(item);
    if (value != null && value < low) low = value;
    if (value != null && value > high) high = value;
  }
  return [low, high];
}

export function axisOf(scale, more = {}) {
  if (scale.labels) return axis(scale.title, { type: "category", data: scale.labels, axisLabel: { formatter: (label) => label.slice(0, 24) }, ...more });
  return axis(scale.title, { type: scale.log ? "log" : "value", ...more });
}

/** The strip above a plot, for rows that have no value to stand at. */
export const STRIP = { type: "value", min: 0, max: 1, show: false };

/**
 * A series for each kind of row, and the headline. Of many rows, those that would hide each other are drawn once,
 * so that no outlier is lost and the drawing takes no longer as a run grows.
 */
export function points(places, x, y, width, height) {
  const many = places.length > FEW;
  const grain = Math.max(3, Math.sqrt((width * height) / 6000));
  const [across, up] = [cells(x, width / grain), cells(y, height / grain)];
  const groups = Object.fromEntries(Object.keys(KINDS).map((kind) => [kind, { taken: new Set(), data: [], strip: [] }]));
  for (const place of places) {
    const [left, top, kind] = [x.at(place), y.at(place), run.rows.kind[place]];
    if (left == null || left < x.low || left > x.high || kind === "running") continue;
    if (top == null ? kind !== "failed" && kind !== "infeasible" : top < y.low || top > y.high) continue;
    const group = groups[kind];
    if (many) {
      const cell = across(left) * 4096 + (top == null ? 4095 : up(top));
      if (group.taken.has(cell)) continue;
      group.taken.add(cell);
    }
    (top == null ? group.strip : group.data).push({ id: run.rows.id[place], value: [left, top ?? 1] });
  }
  const series = Object.entries(groups).flatMap(([kind, { data, strip }]) => {
    const { symbol, hollow, colour: ink } = KINDS[kind];
    const itemStyle = hollow ? { color: "rgba(0,0,0,0)", borderColor: colour(ink), borderWidth: 1.2 } : { color: colour(ink) };
    const style = { type: "scatter", name: kind, symbol, symbolSize: many ? 4.5 : 7, progressive: 0, clip: false, itemStyle: { ...itemStyle, opacity: many ? 0.6 : 0.75 } };
    return [{ ...style, data }, { ...style, data: strip, yAxisIndex: 1, symbolOffset: [0, -10] }].filter((each) => each.data.length);
  });
  return [...series, ...star(places, x, y)];
}

function cells({ low, high, log }, n) {
  const bend = log ? Math.log : (value) => value;
  const [start, span] = [bend(low), bend(high) - bend(low) || 1];
  return (value) => Math.round(((bend(value) - start) / span) * n);
}

function star(places, x, y) {
  const { headline } = run.summary;
  const place = headline ? placeOf(headline.id) : -1;
  if (!places.includes(place) || x.at(place) == null || y.at(place) == null) return [];
  const value = [x.at(place), y.labels ? y.at(place) : shown(y.name, headline.outputs[y.name] ?? column(y.name)[place])];
  if (!(value[0] >= x.low && value[0] <= x.high && value[1] >= y.low && value[1] <= y.high)) return [];
  const itemStyle = { color: colour("ink"), borderColor: colour("card"), borderWidth: 1.5, opacity: 1 };
  return [{ type: "scatter", name: "headline", symbol: STAR, symbolSize: 19, z: 9, clip: false, itemStyle, data: [{ id: headline.id, value }] }];
}

/** The objective's reference lines. */
export function rules(summary = run.summary) {
  const { column: name, lines } = summary.objective;
  const label = (text) => ({ formatter: () => text, position: "insideEndTop", color: colour("ink"), backgroundColor: colour("card"), padding: [2, 4], borderRadius: 3, distance: [0, 8] });
  return {
    silent: true, symbol: "none", precision: 15, lineStyle: { type: "dashed", color: colour("soft") },
    data: lines.map((line) => ({ yAxis: shown(name, line.value, summary), label: label(line.label) })),
  };
}

/** A step line through [n, value] corners, with at most a few of them to a pixel, carried on to `last`. */
export function stepLine(name, corners, last, ink, pixels = 2000, first = 0) {
  const cell = ([n]) => Math.floor(((n - first) / (last - first || 1)) * pixels);
  const data = corners.filter((corner, at) => !at || !corners[at + 1] || cell(corner) !== cell(corners[at + 1]));
  if (data.length && data.at(-1)[0] < last) data.push([last, data.at(-1)[1]]);
  return { type: "line", name, step: "end", showSymbol: false, silent: true, z: 5, data, itemStyle: { color: ink }, lineStyle: { color: ink, width: 2 } };
}
