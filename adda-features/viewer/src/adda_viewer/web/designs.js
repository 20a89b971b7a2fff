// Every evaluation: a table, scatter plots and parallel coordinates, all under one filter.

import { fill, h } from "adda/dom.js";
import { filtered, termsOf } from "adda/filter.js";
import { count } from "adda/format.js";
import { KINDS, labelOf, mark, tally } from "adda/kinds.js";
import { listing } from "adda/listing.js";
import { parallel, scatters } from "adda/plots.js";
import { adjust, go, route } from "adda/route.js";
import { everyRow, run } from "adda/run.js";

export function designs() {
  const box = h("input", { type: "search", "aria-label": "Filter", spellcheck: "false", oninput: () => adjust({ filter: box.value }) });
  const [chips, problem, parts] = [h(".legend"), h(""), [listing(), scatters(), parallel()]];
  return {
    node: h(".stack", h("section.card.filter", box, chips, problem), parts.map((part) => part.node)),
    update() {
      const text = route().filter ?? "";
      if (box.value !== text) box.value = text;
      box.placeholder = `Filter, such as: ${[...run.outputs][0] ?? "y"} < 2, feasible, D001`;
      fill(chips, tally(everyRow()).map(([kind, n]) => chip(kind, n, termsOf(text))));
      let places = [];
      try {
        places = filtered(text);
        fill(problem);
      } catch (error) {
        fill(problem, h("p.callout", { "data-tone": "warn" }, error.message));
      }
      for (const part of parts) part.update(places, text);
    },
  };
}

function chip(kind, n, terms) {
  const [label, labels] = [labelOf(kind), Object.keys(KINDS).map(labelOf)];
  const onclick = () => {
    const now = termsOf(route().filter);
    go({ filter: [...now.filter((term) => !labels.includes(term)), ...(now.includes(label) ? [] : [label])].join(", ") });
  };
  return h("button", { "aria-pressed": String(terms.includes(label)), onclick }, mark(kind, `${count(n)} ${label}`));
}
