// The frame of the page, and the loop that keeps it current.

import { agents } from "adda/agents.js";
import { designs } from "adda/designs.js";
import { badge, fill, h, select } from "adda/dom.js";
import { drawer } from "adda/drawer.js";
import { STATUS_TONES, count, moment, runName } from "adda/format.js";
import { log } from "adda/log.js";
import { overview } from "adda/overview.js";
import { panel } from "adda/panels.js";
import { go, route } from "adda/route.js";
import { Unanswered, live, pinned, poll, run } from "adda/run.js";
import { runs } from "adda/runs.js";

const PAUSE = 500;
const part = (id) => document.getElementById(id);
const views = new Map();
let opened = { key: null };

function tabs() {
  const diagnostics = run.events.filter(({ kind }) => kind === "diagnostic").length;
  return [
    { key: "Overview", make: overview },
    { key: "Designs", make: designs, n: run.rows.id.length },
    ...run.panels.map(({ name }) => ({ key: `panel:${name}`, title: name, make: () => panel(name) })),
    { key: "Agents", make: agents },
    { key: "Log", make: log, n: diagnostics, tone: "warn" },
    ...(run.runs.length > 1 ? [{ key: "Runs", make: runs, n: run.runs.length }] : []),
  ];
}

function masthead() {
  const { study, status, latest } = run.summary;
  const names = run.runs.toReversed().map((name) => [name, runName(name)]);
  const choose = (name) => (location.search = name === run.runs.at(-1) ? "" : new URLSearchParams({ run: name }));
  document.title = `${status} · ${study}`;
  fill(part("masthead"),
    h("span.logo", "adda"), h("h1", study), badge(status, STATUS_TONES[status]),
    live && names.length > 1 ? select("Run", names, run.name, choose) : h("span.soft", runName(run.name)),
    h("span.soft.push.source", !live ? `saved copy, as of ${moment(latest)}` : status === "RUNNING" && !run.problem && [h("i.pulse"), "live"]));
}

/** One update of a view at a time, since some wait for the server. If it is asked meanwhile, it goes again. */
async function refresh(view) {
  view.wanted = true;
  if (view.busy) return;
  view.busy = true;
  try {
    while (view.wanted) {
      view.wanted = false;
      await view.update();
    }
  } catch (error) {
    if (!(error instanceof Unanswered)) throw error;
  } finally {
    view.busy = false;
  }
}

function draw() {
  fill(part("notice"), run.problem && h("p.callout", { "data-tone": run.summary || run.runs.length ? "bad" : "live" }, run.problem, !run.runs.length && " This page will follow it.", pinned && [" ", h("a", { href: "?" }, "Show the newest run")]));
  if (!run.summary) return Promise.resolve();
  const [all, { tab, show, filter }] = [tabs(), route()];
  const current = all.find(({ key }) => key === tab) ?? all[0];
  masthead();
  fill(part("tabs"), all.map(({ key, title, n, tone }) => {
    const href = `#${new URLSearchParams({ tab: key, ...(filter && { filter }) })}`;
    return h("a", { href, "aria-current": key === current.key && "page" }, title ?? key, n > 0 && badge(count(n), tone));
  }));
  if (!views.has(current.key)) views.set(current.key, current.make());
  const view = views.get(current.key);
  if (part("view").firstChild !== view.node) {
    part("view").replaceChildren(view.node);
    scrollTo(0, 0);
  }
  part("drawer").hidden = !show;
  if (opened.key !== (show && `${run.name}/${show}`)) {
    opened = show ? { key: `${run.name}/${show}`, ...drawer(show) } : { key: show };
    part("drawer").replaceChildren(opened.node ?? "");
    part("drawer").scrollTop = 0;
    if (show) part("drawer").focus({ preventScroll: true });
  }
  return Promise.all([view, ...(show ? [opened] : [])].map(refresh));
}

/** Drawing a long run takes longer, so it is drawn less often and the page stays quick to the touch. */
async function follow() {
  const state = () => JSON.stringify([run.cursor, run.problem, run.runs, Math.floor(run.summary?.quiet)]);
  const [before, began] = [state(), performance.now()];
  try {
    if (document.hidden) return;
    await poll();
    if (state() !== before || route().tab === "Runs") await draw();
  } finally {
    setTimeout(follow, Math.min(5000, Math.max(PAUSE, 4 * (performance.now() - began))));
  }
}

addEventListener("hashchange", draw);
addEventListener("redraw", draw);
addEventListener("keydown", ({ key }) => key === "Escape" && route().show && go({ show: "" }));
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", draw);
draw();
if (live) setTimeout(follow, PAUSE);
