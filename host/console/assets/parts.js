// What all views are made of. Text only ever enters the page as text.

import { cancelRun, path, reportOf, startRun } from "./api.js";

// `tag` is a name with classes, such as "p.row.item". Properties may come first; children that are false are left out.
export function h(tag, ...children) {
  const [name, ...classes] = tag.split(".");
  const element = document.createElement(name);
  element.classList.add(...classes);
  if (children[0]?.constructor === Object) Object.assign(element, children.shift());
  element.append(...children.flat().filter((child) => child || child === 0));
  return element;
}

// Replaces only the children whose data has changed, so that focus and selections outlive a refresh.
export function update(list, items, render, keyOf = JSON.stringify) {
  const focused = document.activeElement;
  const old = new Map([...list.children].map((row) => [row.key, row]));
  const rows = items.map((item) => {
    const [key, data] = [keyOf(item), JSON.stringify(item)];
    return old.get(key)?.data === data ? old.get(key) : Object.assign(render(item), { key, data });
  });
  const [kept, focusedRow] = [new Set(rows), [...old.values()].find((row) => row.contains(focused))];
  [...list.children].filter((row) => !kept.has(row)).forEach((row) => row.remove());
  let next = list.firstElementChild;
  for (const row of rows) {
    if (row === next) next = row.nextElementSibling;
    else list.insertBefore(row, next);
  }
  if (focusedRow && document.activeElement !== focused) {
    const row = rows.find((row) => row.key === focusedRow.key);
    const same = row?.querySelector(focused.matches(".name") ? ".name" : focused.localName);
    (same ?? row?.querySelector("a"))?.focus({ preventScroll: true });
  }
}

// Like `update`, with a line in place of an empty list.
export function fill(list, items, render, keyOf, empty) {
  if (items.length) update(list, items, render, keyOf);
  else update(list, [empty], (text) => h("p.empty", text));
}

export function notify(level, text) {
  const words = h("span", text);
  const close = h("button", { ariaLabel: "Dismiss", onclick: () => notice.remove() }, "×");
  const notice = h(`p.card.notice.${level}`, words, close);
  document.querySelector("#notices").append(notice);
  if (level === "passed") setTimeout(() => notice.remove(), 5000);
  return notice;
}

export function action(text, label, work, classes = "") {
  const onclick = () => work().catch((error) => notify("failed", error.message));
  return h(`button${classes}`, { onclick, ariaLabel: label }, text);
}

export const liveOf = (run) => `#/runs/${path(run.id)}`;
export const linkOf = (run) => (run.verdict === "running" ? liveOf(run) : reportOf(run));
export const toneOf = (run) => run.level ?? "running";
export const badge = (tone, word = tone) => h(`span.badge.${tone}`, word);
export const plural = (count, noun) => `${count.toLocaleString()} ${noun}${count === 1 ? "" : "s"}`;
export const heading = (tag, title, ...rest) => h("div.heading", h(tag, title), ...rest);
export const cancelButton = (run) => action("Cancel", `Cancel ${titleOf(run)}`, () => cancelRun(run));

export function runButton(what, name, text = "Run", classes = "") {
  return action(text, `Run ${name}`, async () => (location.hash = liveOf(await startRun(what))), classes);
}

export function titleOf(run) {
  if (run.project !== "System Project" || !run.cases.length) return run.project;
  const more = run.case_count - run.cases.length;
  return run.cases.join(", ") + (more ? ` and ${more} more` : "");
}

export function elapsed(us) {
  const seconds = us / 1e6;
  if (seconds < 1) return `${Math.ceil(us / 1000)} ms`;
  return seconds < 60 ? `${seconds.toFixed(1)} s` : `${Math.floor(seconds / 60)} min ${Math.floor(seconds % 60)} s`;
}

function ago(time) {
  const minutes = Math.floor((Date.now() - new Date(time)) / 60000);
  if (minutes < 60) return minutes < 1 ? "just now" : `${minutes} min ago`;
  return new Date(time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
}

export const when = (time) => h("time.when", { dateTime: time, title: new Date(time).toLocaleString() }, ago(time));

setInterval(() => document.querySelectorAll("time.when").forEach((time) => (time.textContent = ago(time.dateTime))), 20000);

export function runRow(run) {
  // The other verdicts explain themselves.
  const note = { unproven: run.message, unfinished: "it was cut off, or runs in another process" }[run.verdict];
  return h(
    "div.row.item",
    badge(toneOf(run), run.verdict),
    h("span.what", h("a.name", { href: linkOf(run) }, titleOf(run)), note && h("small", note)),
    when(run.time),
    run.verdict === "running" ? cancelButton(run) : h("span.num", run.elapsed_us !== null && elapsed(run.elapsed_us)),
  );
}
