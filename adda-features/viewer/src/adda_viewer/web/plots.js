// The designs as scatter plots and as parallel coordinates. A drag on either narrows the filter.

import { STRIP, axisOf, brush, chart, colour, points, scaleOf } from "adda/charts.js";
import { empty, fill, h, heading, select } from "adda/dom.js";
import { narrowed } from "adda/filter.js";
import { count } from "adda/format.js";
import { KINDS } from "adda/kinds.js";
import { ranked, valueColumns } from "adda/order.js";
import { go, route } from "adda/route.js";
import { run } from "adda/run.js";

const MAX_LINES = 500;
const narrow = (ranges) => go({ filter: narrowed(route().filter, ranges) });

export function scatters() {
  const [top, grid, plots] = [h(""), h(".scatters"), new Map()];
  let [chosen, last] = [null, null];
  const node = h("section.card", top, grid);

  function plotOf(name) {
    const plot = chart(".small", `An output against ${name}`, {
      brushEnd: ({ areas }) => areas.length && narrow([plot.x, plot.y].flatMap((scale, at) => rangeOn(scale, areas[0].coordRange[at]))),
    });
    return plot;
  }

  function update(places) {
    last = places;
    const outputs = valueColumns().filter((name) => run.outputs.has(name));
    node.hidden = !outputs.length || !places.length;
    if (node.hidden) return;
    const y = scaleOf(outputs.includes(chosen) ? chosen : outputs[0], places);
    fill(top, heading("Against each input", h("span.soft.hint", "Drag a box to filter"), select("Output", outputs.map((name) => [name, name]), y.name, (name) => ((chosen = name), update(last)))));
    for (const [name, plot] of plots) plot.node.hidden = !run.inputs.has(name);
    for (const name of run.inputs) {
      if (!plots.has(name)) grid.append(plots.set(name, plotOf(name)).get(name).node);
      const plot = plots.get(name);
      plot.draw((width, height) => {
        const x = scaleOf(name, places);
        Object.assign(plot, { x, y });
        const axes = { xAxis: axisOf(x, { splitNumber: 4 }), yAxis: [axisOf(y, { splitNumber: 4 }), STRIP] };
        return { ...brush(), ...axes, grid: { left: 8, right: 14, top: 22, bottom: 26 }, series: points(places, x, y, width, height) };
      });
    }
  }
  return { node, update };
}

/** What a drag along an axis means. Across several categories, it means nothing. */
function rangeOn({ name, labels }, [low, high]) {
  if (!labels) return [[name, low, high]];
  const inside = labels.filter((_, at) => at >= low && at <= high);
  return inside.length === 1 ? [[name, inside[0]]] : [];
}

export function parallel() {
  const [top, none] = [h(""), h("")];
  let scales = [];
  const plot = chart(".tall", "Parallel coordinates of the designs", {
    axisareaselected: ({ parallelAxisId, intervals }) => intervals.length && narrow(rangeOn(scales[Number(parallelAxisId)], intervals[0])),
  });

  function option(places) {
    const names = valueColumns();
    const objective = run.summary.objective?.column;
    const order = ranked(places);
    const stride = Math.ceil(order.length / (MAX_LINES - 50));
    const drawn = (order.length <= MAX_LINES ? order : order.filter((_, at) => at < 50 || at % stride === 0)).toReversed();
    const outputs = names.filter((name) => !run.inputs.has(name) && name !== objective);
    scales = [...names.filter((name) => run.inputs.has(name)), ...names.filter((name) => name === objective), ...outputs].map((name) => scaleOf(name, places));
    const line = (place) => ({ id: run.rows.id[place], value: scales.map((scale) => scale.at(place)) });
    const series = (rows, color, opacity, width) => ({ type: "parallel", realtime: false, progressive: 0, data: rows.map(line), lineStyle: { color, opacity, width }, emphasis: { lineStyle: { width: 3, opacity: 1 } } });
    const axes = scales.map((scale, dim) => ({
      ...axisOf(scale, { dim, id: String(dim), realtime: false, nameLocation: "end", nameGap: 12, splitNumber: 4, nameTruncate: { maxWidth: 100 }, splitLine: { show: false } }),
      axisLine: { show: true, lineStyle: { color: colour("soft") } },
    }));
    for (const { axisLabel } of axes) Object.assign(axisLabel, { fontSize: 11, color: colour("ink"), textBorderColor: colour("card"), textBorderWidth: 3 });
    return {
      parallel: { left: 48, right: 64, top: 36, bottom: 14 },
      parallelAxis: axes,
      series: [
        ...Object.entries(KINDS).map(([kind, style]) => series(drawn.filter((place) => run.rows.kind[place] === kind), colour(style.colour), drawn.length > 60 ? 0.25 : 0.5, 1)),
        series(drawn.filter((place) => run.rows.id[place] === run.summary.headline?.id), colour("ink"), 1, 2.5),
      ],
    };
  }

  function update(places) {
    const sampled = places.length > MAX_LINES && `The first 50 and an even sample of ${count(places.length)}. `;
    fill(top, heading("Parallel coordinates", h("span.soft", sampled, h("span.hint", "Drag along an axis to filter"))));
    fill(none, !places.length && empty("No designs to draw."));
    plot.node.hidden = !places.length;
    plot.node.style.minWidth = `${run.values.size * 100}px`;
    plot.draw(() => option(places));
  }
  return { node: h("section.card", top, none, h(".scroll", plot.node)), update };
}
