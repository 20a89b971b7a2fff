// The best-so-far chart or, with no objective, an output's running min and max.

import { STRIP, axis, axisOf, brush, chart, colour, extent, points, rules, scaleOf, stepLine } from "adda/charts.js";
import { choice, empty, fill, h, heading, select } from "adda/dom.js";
import { count, number } from "adda/format.js";
import { labelOf, mark, tally } from "adda/kinds.js";
import { designs } from "adda/route.js";
import { everyRow, numberOf, run, shown } from "adda/run.js";

export function progress() {
  const [top, legend, none] = [h(""), h(".legend"), h("")];
  let chosenScale, chosenOutput, zoom;
  const plot = chart(".tall", "Each evaluation's value, and the best so far", {
    brushEnd: ({ areas }) => areas.length && ((zoom = areas[0].coordRange), update()),
    reset: () => ((zoom = null), update()),
  });

  function update() {
    const { objective } = run.summary;
    const places = everyRow().slice(run.prior);
    const outputs = objective ? [objective.column] : [...run.outputs].filter((name) => !scaleOf(name, places).labels);
    const y = scaleOf(outputs.includes(chosenOutput) ? chosenOutput : outputs[0], places);
    const lines = objective ? [["best so far", run.steps.map(([n, value]) => [n, shown(y.name, value)])]] : running(places, y);
    const marks = objective?.lines.map((line) => shown(y.name, line.value)) ?? [];
    [y.low, y.high] = [Math.min(y.low, ...marks), Math.max(y.high, ...marks)];
    const near = objective && nearBest(places, y, objective.direction);
    const scales = ["Linear", y.low > 0 && "Log", near && "Near best"].filter(Boolean);
    const scale = scales.includes(chosenScale) ? chosenScale : y.log && y.low > 0 ? "Log" : "Linear";
    const x = { at: numberOf, low: 0, high: places.length };
    const window = zoom?.[1] ?? (scale === "Near best" ? near : null);
    y.log = scale === "Log";
    if (zoom) [x.low, x.high] = [Math.floor(zoom[0][0]), Math.ceil(zoom[0][1])];
    if (window) [y.low, y.high] = window;

    fill(top, heading(objective ? "Best so far" : "Running min and max",
      !objective && outputs.length > 1 && select("Output", outputs.map((name) => [name, name]), y.name, (name) => ((chosenOutput = name), (zoom = null), update())),
      zoom && h("button", { onclick: () => ((zoom = null), update()) }, "Reset zoom"),
      places.length > 0 && choice("Scale", scales, scale, (name) => ((chosenScale = name), (zoom = null), update()))));
    fill(none, !places.length && empty("No evaluations yet."));
    plot.node.hidden = !places.length;
    fill(legend,
      tally(places).map(([kind, n]) => designs(labelOf(kind), mark(kind, `${count(n)} ${labelOf(kind)}`))),
      lines.filter(([, corners]) => corners.length).map(([name, corners]) => mark("line", `${name} ${number(corners.at(-1)[1])}`)),
      run.summary.headline && mark("star", "headline"));
    const ends = { axisLabel: { showMinLabel: false, showMaxLabel: false } };
    plot.draw((width, height) => ({
      ...brush(),
      grid: { left: 8, right: 14, top: 22, bottom: 26 },
      xAxis: axis("evaluation", { min: x.low, max: x.high, minInterval: 1, splitLine: { show: false }, axisLabel: { formatter: count, showMaxLabel: false } }),
      yAxis: [axisOf(y, window ? { min: y.low, max: y.high, ...ends } : {}), STRIP],
      series: [
        ...points(places, x, y, width, height),
        ...lines.map(([name, corners]) => ({ ...stepLine(name, corners, x.high, colour("ink"), width, x.low), markLine: objective ? rules() : undefined })),
        // A reference line does not stretch the axis by itself.
        { type: "scatter", symbolSize: 0, silent: true, data: marks.map((value) => [x.low, value]) },
      ],
    }));
  }
  return { node: h("section.card.progress", top, none, plot.node, legend), update };
}

function running(places, y) {
  const [lows, highs] = [[], []];
  for (const place of places) {
    const value = run.rows.admissible[place] ? y.at(place) : null;
    if (value != null && !(lows.at(-1)?.[1] <= value)) lows.push([numberOf(place), value]);
    if (value != null && !(highs.at(-1)?.[1] >= value)) highs.push([numberOf(place), value]);
  }
  return [["min", lows], ["max", highs]];
}

/** The range of the better half of the feasible rows, with room around it. */
function nearBest(places, y, direction) {
  const feasible = places.filter((place) => run.rows.kind[place] === "feasible" && y.at(place) != null);
  const stride = Math.ceil(feasible.length / 1000);
  const sample = Float64Array.from(feasible.filter((_, at) => at % stride === 0), y.at).sort();
  const [best, middle] = [extent(feasible, y.at)[direction === "min" ? 0 : 1], sample[sample.length >> 1]];
  const room = Math.abs(middle - best) * 0.1;
  return room ? [Math.min(best, middle) - room, Math.max(best, middle) + room] : null;
}
