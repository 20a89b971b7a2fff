// Elements. A string is only ever made a text node, so nothing from a run can become markup.

/** `h("a.chip", {href}, "text", ...)`. Children may be nested lists; null, undefined and false are skipped. */
export function h(selector, ...rest) {
  const [tag, ...classes] = selector.split(".");
  const node = document.createElement(tag || "div");
  const attributes = rest[0]?.constructor === Object ? rest.shift() : {};
  if (classes.length) node.classList.add(...classes);
  for (const [name, value] of Object.entries(attributes)) {
    if (name === "style") Object.assign(node.style, value);
    else if (name.startsWith("on")) node[name] = value;
    else if (value != null && value !== false) node.setAttribute(name, value === true ? "" : value);
  }
  for (const child of present(rest)) node.append(child);
  return node;
}

function present(children) {
  return children.flat(Infinity).filter((child) => child != null && child !== false && child !== "");
}

const drawn = new WeakMap();

/** Replace only the children that changed, so that a live update keeps focus, selections and open details. */
export function fill(parent, ...children) {
  const wanted = present(children);
  wanted.forEach((node, place) => {
    const old = parent.children[place];
    drawn.set(node, node.outerHTML);
    if (!old) parent.append(node);
    else if (old !== node && drawn.get(old) !== drawn.get(node)) old.replaceWith(node);
  });
  while (parent.children.length > wanted.length) parent.lastChild.remove();
  parent.hidden = !wanted.length;
}

export const heading = (title, ...aside) => h(".heading", h("h2", title), aside);
export const empty = (text) => h("p.empty", text);
export const badge = (text, tone = "") => h("span.badge", { "data-tone": tone }, text);
export const fold = (summary, ...body) => h("details", h("summary", summary), body);

export function facts(pairs) {
  const shown = present(pairs.map((pair) => pair && pair[1] != null && pair[1] !== "" && { pair }));
  return h("dl.facts", shown.map(({ pair }) => [h("dt", pair[0]), h("dd", pair[1])]));
}

/** A column is a title, or [title, class]. */
export function table(columns, rows) {
  const classOf = (place) => (Array.isArray(columns[place]) ? columns[place][1] : null);
  const titles = columns.map((column, place) => h("th", { class: classOf(place) }, [column].flat()[0]));
  const lines = rows.map((row) => h("tr", row.map((cell, place) => h("td", { class: classOf(place) }, cell))));
  return h(".scroll", h("table", h("thead", h("tr", titles)), h("tbody", lines)));
}

export function choice(label, options, chosen, choose) {
  const button = (option) => h("button", { "aria-pressed": String(option === chosen), onclick: () => choose(option) }, option);
  return h(".choice", { role: "group", "aria-label": label }, options.map(button));
}

export function select(label, options, chosen, choose) {
  const items = options.map(([value, text]) => h("option", { value, selected: value === chosen }, text));
  return h("select", { "aria-label": label, onchange: (event) => choose(event.target.value) }, items);
}
