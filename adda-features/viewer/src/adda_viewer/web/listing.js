// The table of designs.

import { fill, h, heading, select } from "adda/dom.js";
import { count, duration, number } from "adda/format.js";
import { markOfRow } from "adda/kinds.js";
import { ranked, sortedBy, valueColumns } from "adda/order.js";
import { detail, go, route } from "adda/route.js";
import { column, run, shown, shownAs } from "adda/run.js";

const PAGE = 12;

export function listing() {
  const [top, head, body] = [h(""), h("tr"), h("tbody")];
  let [sort, page, size, last] = [null, 0, PAGE, []];

  function columns() {
    const field = (title, name, cell, kind) => ({ title, read: (place) => run.rows[name][place], cell, kind });
    const star = (place) => run.rows.id[place] === run.summary.headline?.id && h("span", { title: "The headline" }, " ★");
    return [
      { title: "Id", read: (place) => place, cell: (place) => [detail(run.rows.id[place]), star(place)] },
      field("State", "kind", markOfRow),
      ...(run.summary.stores.length > 1 ? [field("Store", "store", (place) => run.rows.store[place])] : []),
      ...valueColumns().map((name) => {
        const values = column(name);
        const kind = `number ${name === run.summary.objective?.column ? "objective" : run.inputs.has(name) ? "input" : "output"}`;
        return { title: shownAs(name).title, kind, read: (place) => values[place], cell: (place) => number(shown(name, values[place]), kind.endsWith("objective") ? 7 : 5) };
      }),
      field("By", "delegation", (place) => run.rows.delegation[place] && detail(run.rows.delegation[place])),
      field("Took", "seconds", (place) => run.rows.seconds[place] != null && duration(run.rows.seconds[place]), "number"),
    ];
  }

  function update(places, text) {
    if (text !== last[1]) page = 0;
    last = [places, text];
    const again = (change) => () => (change(), update(...last));
    const all = columns();
    const order = sort && all[sort.at] ? sortedBy(places, all[sort.at].read, sort.sign) : ranked(places);
    const start = (page = Math.min(page, Math.max(0, Math.ceil(order.length / size) - 1))) * size;
    const rows = order.slice(start, start + size);
    fill(top, heading("Designs",
      h("span.soft.shown", rows.length ? `${count(start + 1)}–${count(start + rows.length)} of ${count(order.length)}` : "none", !sort && run.summary.objective && rows.length > 1 && ", best first"),
      select("Rows on a page", [PAGE, 50, 200].map((n) => [n, `${n} rows`]), size, (n) => again(() => ([size, page] = [Number(n), 0]))()),
      h("button", { "aria-label": "Previous page", disabled: !page, onclick: again(() => page--) }, "←"),
      h("button", { "aria-label": "Next page", disabled: start + size >= order.length, onclick: again(() => page++) }, "→")));
    fill(head, all.map(({ title, kind }, at) => {
      const onclick = again(() => ([sort, page] = [sort?.at !== at ? { at, sign: 1 } : sort.sign > 0 ? { at, sign: -1 } : null, 0]));
      return h("th", { class: kind, "aria-sort": sort?.at === at && (sort.sign > 0 ? "ascending" : "descending") }, h("button", { onclick }, title));
    }));
    fill(body, rows.map((place) => {
      const id = run.rows.id[place];
      const onclick = (event) => event.target.closest("a") || !getSelection().isCollapsed || go({ show: id });
      return h("tr", { onclick, title: run.rows.why[place], "aria-current": route().show === id && "true" }, all.map(({ cell, kind }) => h("td", { class: kind }, cell(place))));
    }));
  }
  return { node: h("section.card", top, h(".scroll", h("table.rows", h("thead", head), body))), update };
}
