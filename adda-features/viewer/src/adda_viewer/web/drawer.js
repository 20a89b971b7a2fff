// One evaluation or one session in full, beside whichever tab is open.

import { tags, timeSpent } from "adda/agents.js";
import { badge, empty, facts, fill, fold, h } from "adda/dom.js";
import { STATE_TONES, clock, duration, number, plain, plural, size } from "adda/format.js";
import { markOfRow } from "adda/kinds.js";
import { designs, detail, linked, to } from "adda/route.js";
import { address, ask, column, live, placeOf, run, shown, shownAs } from "adda/run.js";

const LEFT_OUT = "This was left out to keep the file small. Run adda view on the run itself to see it.";
const LONG = 1200;

export function drawer(id) {
  const [top, about, attached, entries] = [h(".heading.top"), h(".about"), h(".files"), h(".transcript")];
  const session = () => run.sessions.get(id);
  let offset = 0;

  async function follow() {
    for (let more = true; more; ) {
      const part = await ask("transcript", id, offset);
      if (part.left_out) return fill(entries, empty(LEFT_OUT));
      if (part.offset > offset) for (const each of part.entries) entries.append(entry(each));
      [offset, more] = [part.offset, part.more];
    }
  }

  return {
    node: h("", top, about, attached, entries),
    async update() {
      const place = /^[EP][1-9]\d*$/.test(id) ? placeOf(id) : -1;
      const [title, body] = session() ? ofSession(session()) : run.rows.id[place] ? ofRow(place) : [[], empty("This run has nothing of that name.")];
      fill(top, h("h3", id), title, h("a.button.push", { href: to({ show: "" }), "aria-label": "Close" }, "✕"));
      fill(about, body);
      if (!session() && place < run.prior) return;
      const found = await ask("files", `${session() ? "work" : "evals"}/${id}`);
      const none = !session() && empty("It printed nothing and left no files.");
      fill(attached, found?.left_out ? empty(LEFT_OUT) : found?.files.length ? files(found) : none, session() && h("h2", "Transcript"));
      if (session()) await follow();
    },
  };
}

function ofRow(place) {
  const row = Object.fromEntries(Object.entries(run.rows).map(([field, values]) => [field, values[place]]));
  const pairs = (names) => [...names].map((name) => {
    const [value, { divisor, unit }] = [column(name)[place], shownAs(name)];
    return value != null && [name, [String(shown(name, value)), unit && h("span.soft", ` ${unit}`), divisor !== 1 && h("span.soft", ` (raw ${value})`)]];
  });
  const outputs = pairs([...run.outputs].filter((name) => !run.inputs.has(name)));
  const query = row.lookup && Object.entries(row.lookup.query).map(([name, value]) => `${name} = ${number(value)}`).join(", ");
  return [
    [markOfRow(place), row.id === run.summary.headline?.id && badge("★ headline", "live")],
    [
      row.why && h("p.callout.prose", { "data-tone": row.kind === "failed" ? "bad" : "warn" }, row.why),
      facts([
        ["Made by", row.delegation && [detail(row.delegation), ` ${run.sessions.get(row.delegation).agent}`]],
        ["Store", row.store], ["Took", row.seconds == null ? null : duration(row.seconds)], ["Repeats", row.repeats && detail(row.repeats)],
        ["Asked for", query && `${query} (at distance ${number(row.lookup.distance, 3)})`],
      ]),
      h("h2", "Inputs"), facts(pairs(run.inputs)), outputs.some(Boolean) && [h("h2", "Outputs"), facts(outputs)],
    ],
  ];
}

function ofSession(session) {
  const { name, agent, position, delegation, calls } = session;
  return [
    [name !== agent && h("span.soft", agent), delegation ? badge(delegation.state, STATE_TONES[delegation.state]) : badge(position)],
    [
      delegation && h(".heading", tags(delegation)),
      facts([
        ["Played by", run.summary.players[agent]],
        delegation && ["Asked by", delegation.parent ? [`${delegation.source} in `, detail(delegation.parent)] : delegation.source],
        ["Took", `${duration(timeSpent(session))}, ${plural(calls, "tool call")}`],
        run.made.has(name) && ["Rows", designs(name, plural(run.made.get(name), "evaluation"))],
        delegation && ["Task", linked(delegation.intent)], delegation?.summary && ["Report", linked(delegation.summary)],
      ]),
    ],
  ];
}

function files({ files: all, more }) {
  const file = ({ name, path, size: bytes, text, image, cut }, at) => h("details.file", { open: at === 0 || Boolean(image) },
    h("summary", h("code", name), h("span.soft", size(bytes)), live && h("a.push", { href: address("download", path), download: true }, "Download")),
    image ? h("img", { src: image, alt: name }) : text ? h("pre", cut && h("span.soft", "… only the end is shown\n"), text) : empty(bytes ? "No preview." : "It is empty."));
  return [h("h2", "Log and files"), all.map(file), more && empty("There are more files in its folder.")];
}

function entry({ time, role, tool, text, arguments: given }) {
  const label = { system: "System prompt", user: "Opening message", assistant: "The model says", call: `Calls ${tool}`, result: `${tool} answers` }[role] ?? role;
  const said = role === "call" ? (given?.constructor === Object ? Object.entries(given).map(([key, value]) => `${key}: ${typeof value === "string" ? value : JSON.stringify(value)}`).join("\n") : plain(given)) : plain(text ?? "");
  if (!said && role === "assistant") return "";
  const top = [h("b", label), time && h("time.push", clock(time - run.summary.began))];
  const tone = role === "result" && said.startsWith("ERROR:") ? "bad" : null;
  const body = h(role === "assistant" ? "p.prose" : "pre", linked(said));
  const item = h(".entry", { "data-role": role, "data-tone": tone });
  if (role === "system" || role === "user") item.append(fold(top, body));
  else item.append(h(".heading", top), said.length > LONG ? fold(h("span.soft.gist", said.slice(0, 200)), body) : said && body);
  return item;
}
