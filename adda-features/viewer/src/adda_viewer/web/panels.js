// A plugin's tab: the cards and tables that its Panel gives.

import { badge, empty, facts, fill, h, heading, table } from "adda/dom.js";
import { number, plural } from "adda/format.js";
import { designs, linked, route } from "adda/route.js";
import { ask, run } from "adda/run.js";

const cell = (value) => (typeof value === "string" ? linked(value) : number(value));

const BLOCKS = {
  Card({ title, id, label, tone, text, facts: pairs, code, delegations }) {
    const made = delegations.reduce((total, name) => total + (run.made.get(name) ?? 0), 0);
    const lineOf = (line) => h("span", { "data-tone": { "+": "good", "-": "bad" }[line[0]] }, `${line}\n`);
    return h("section.card.block", { "data-card": id, "aria-current": id && route().card === id && "true" },
      h(".heading", id && h("b.soft", id), h("h3", linked(title)), label && badge(label, tone)),
      text && h("p.prose", linked(text)),
      facts([
        ...Object.entries(pairs).map(([name, value]) => [name, value == null || value === "" ? null : cell(value)]),
        made > 0 && ["Rows", designs(delegations.join(" "), plural(made, "evaluation"))],
      ]),
      code && h("pre", /^@@ /m.test(code) ? code.split("\n").map(lineOf) : code));
  },
  Grid({ title, columns, rows }) {
    const titles = columns.map((name, at) => (rows.some((row) => typeof row[at] === "number") ? [name, "number"] : name));
    return h("section.card", heading(title), table(titles, rows.map((row) => row.map(cell))));
  },
  Problem: ({ text }) => h("p.callout", { "data-tone": "bad" }, text),
};

export function panel(name) {
  const node = h(".stack");
  let [blocks, asked, scrolledTo] = [];
  return {
    node,
    async update() {
      if (asked !== run.cursor) [asked, blocks] = [run.cursor, await ask("panel", name)];
      fill(node, blocks.length ? blocks.map((block) => BLOCKS[block.block](block)) : empty("Nothing yet."));
      if (scrolledTo !== route().card) node.querySelector("[aria-current]")?.scrollIntoView({ block: "center" });
      scrolledTo = route().card;
    },
  };
}
