// The agents, and who may delegate to whom.

import { colour } from "adda/charts.js";
import { plural } from "adda/format.js";
import { run } from "adda/run.js";

/** In columns, by how many edges each agent lies from the entry. Advisors, which gates consult, stand apart. */
export function graph(width, height) {
  const { entry, reviewer, edges, players: seats } = run.summary;
  const depths = new Map([[entry, 0]]);
  for (const [name, depth] of depths) for (const [source, target] of edges) if (source === name && !depths.has(target)) depths.set(target, depth + 1);
  const sessions = [...run.sessions.values()];
  const levels = Array.from({ length: Math.max(...depths.values()) + 1 }, (_, depth) => [...depths.keys()].filter((name) => depths.get(name) === depth));
  const apart = Object.keys(seats).filter((name) => !depths.has(name));
  const nodes = [...levels, ...(apart.length ? [apart] : [])].flatMap((level, across, all) => level.map((name, down) => {
    const own = sessions.filter(({ agent }) => agent === name);
    const busy = own.some(({ spans }) => spans.length && spans.at(-1)[1] == null);
    const role = name === entry ? "entry" : name === reviewer ? "reviewer" : depths.has(name) ? "worker" : (own[0]?.position ?? "no edge");
    return {
      name, value: [((across + 0.5) / all.length) * width, height - ((down + 0.5) / level.length) * height], tip: `${name}: ${seats[name]}`,
      itemStyle: { color: colour(busy ? "wash" : "page"), borderColor: colour(own.length ? "accent" : "line"), borderWidth: busy ? 2 : 1, borderType: depths.has(name) ? "solid" : "dashed" },
      label: { formatter: () => `${name}\n${role} · ${plural(own.length, "session")}`, color: colour(own.length ? "ink" : "soft") },
    };
  }));
  const [boxWidth, boxHeight] = [Math.min(150, width / (levels.length + 1) - 24), Math.min(46, height / Math.max(...levels.map((level) => level.length), apart.length) - 4)];
  const at = (name) => nodes.find((node) => node.name === name).value;
  const arrows = edges.map(([source, target]) => {
    const used = sessions.filter(({ delegation }) => delegation?.source === source && delegation.target === target).length;
    const [from, until] = [at(source), at(target)];
    const side = until[0] > from[0] ? -1 : 1;
    return {
      coords: [[from[0] + (until[0] < from[0] ? -1 : 1) * boxWidth / 2, from[1]], [until[0] + (side * boxWidth) / 2, until[1]]],
      tip: `${source} → ${target}: ${plural(used, "delegation")}`,
      lineStyle: { color: colour(used ? "accent" : "faint"), width: used ? 2 : 1, opacity: 1, curveness: until[0] === from[0] ? 0.4 : 0 },
    };
  });
  return {
    grid: { left: 0, right: 0, top: 0, bottom: 0 },
    xAxis: { show: false, min: 0, max: width }, yAxis: { show: false, min: 0, max: height },
    series: [
      { type: "lines", coordinateSystem: "cartesian2d", data: arrows, symbol: ["none", "arrow"], symbolSize: 9 },
      { type: "scatter", data: nodes, symbol: "roundRect", symbolSize: [boxWidth, boxHeight], itemStyle: { opacity: 1 }, emphasis: { scale: false }, cursor: "default", label: { show: true, fontSize: 12, lineHeight: 16, width: boxWidth - 10, overflow: "truncate" } },
    ],
  };
}
