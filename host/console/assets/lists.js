// The first page, and the page of all runs.

import { request } from "./api.js";
import { badge, fill, h, heading, linkOf, plural, runButton, runRow, toneOf, update, when } from "./parts.js";

const RECENT_RUNS = 6;
const RUNS_ON_A_PAGE = 50;
const MOST_CASES_SHOWN = 100;
const idOf = (run) => run.id;

function lastBadge({ name, last, problem, waiting }) {
  if (problem) return badge("error", "invalid");
  if (waiting) return badge("quiet", "waiting");
  if (!last) return badge("quiet", "no run");
  const link = { href: linkOf(last), ariaLabel: `${last.verdict}: the last run of ${name}` };
  return h(`a.badge.${toneOf(last)}`, link, last.verdict);
}

function row(item, title, what) {
  const { name, description, problem, last } = item;
  return h(
    "div.row.item",
    lastBadge(item),
    h("div.what", title, description && h("small", description), problem && h("pre", problem)),
    last && when(last.time),
    Object.assign(runButton(what, name), { disabled: Boolean(problem) }),
  );
}

function caseRow(item) {
  const link = h("a.name", { href: `#/cases/${encodeURIComponent(item.name)}` }, item.name);
  const facts = h("span.faint", item.version, item.model && h("span.wide", ` · ${item.model}`));
  return row(item, [link, " ", facts], { case: item.name });
}

function projectRow(item) {
  const link = h("a.name", { href: `#/runs?${new URLSearchParams({ search: item.name })}` }, item.name);
  return row(item, [link, " ", h("span.faint.wide", item.file)], { project: item.file });
}

export function homeView() {
  const [cases, projects, runs] = [h("div.list", { id: "cases" }), h("div.list", { id: "projects" }), h("div.list", { id: "runs" })];
  const [blocked, count, more] = [h("p.problem.text", { role: "alert", hidden: true }), h("span.count"), h("p.faint")];
  const search = h("input", { type: "search", placeholder: "Search the cases", ariaLabel: "Search the cases", hidden: true });
  let all = [];

  function showCases() {
    const words = search.value.toLowerCase().split(/\s+/);
    const text = (item) => `${item.name} ${item.description} ${item.last?.verdict ?? ""}`.toLowerCase();
    const found = all.filter((item) => words.every((word) => text(item).includes(word)));
    const isRed = (item) => Boolean(item.problem) || ["failed", "error"].includes(item.last?.level);
    // A list that is cut must not hide a failure.
    if (found.length > MOST_CASES_SHOWN) found.sort((a, b) => isRed(b) - isRed(a));
    const empty = all.length ? "No case matches." : "No cases yet. Drop a .tee bundle on this page, or into testcases/.";
    fill(cases, found.slice(0, MOST_CASES_SHOWN), caseRow, (item) => item.name, empty);
    const red = all.filter(isRed).length;
    count.textContent = red ? `${red} of ${all.length} not passing` : all.length;
    more.textContent = found.length > MOST_CASES_SHOWN ? `Search to see the other ${found.length - MOST_CASES_SHOWN}.` : "";
    search.hidden = all.length < 10 && !search.value;
  }
  search.oninput = showCases;

  return {
    title: "Home",
    content: [
      blocked,
      heading("h2", ["Cases ", count], runButton({}, "all cases", "Run all")), search, cases, more,
      heading("h2", "Projects"), projects,
      heading("h2", "Recent runs", h("a", { href: "#/runs" }, "All runs")), runs,
    ],
    async refresh() {
      const [home, files, recent] = await Promise.all(["cases", "projects", `runs?limit=${RECENT_RUNS}`].map((url) => request(url)));
      all = home.cases;
      showCases();
      update(blocked, home.blocked ? [home.blocked] : [], (text) => h("span", text));
      blocked.hidden = !home.blocked;
      fill(projects, files.projects, projectRow, (item) => item.file, "No project files in projects/.");
      fill(runs, recent.runs, runRow, idOf, "Nothing has run yet.");
    },
  };
}

export function runsView(query) {
  let offset = Number(query.get("offset")) || 0;
  const [runs, count] = [h("div.list", { id: "runs" }), h("span.faint")];
  const label = "Search by case, project or result";
  const search = h("input", { type: "search", placeholder: label, ariaLabel: label, value: query.get("search") ?? "" });
  const turn = (text, step) => h("button", { onclick: () => go(Math.max(0, offset + step)) }, text);
  const [newer, older] = [turn("Newer", -RUNS_ON_A_PAGE), turn("Older", RUNS_ON_A_PAGE)];
  const parameters = () => String(new URLSearchParams({ search: search.value, offset }));

  async function refresh() {
    const asked = parameters();
    const page = await request(`runs?${asked}&limit=${RUNS_ON_A_PAGE}`);
    if (asked !== parameters()) return;
    fill(runs, page.runs, runRow, idOf, search.value ? "No run matches." : "Nothing has run yet.");
    const range = page.total > RUNS_ON_A_PAGE ? `${offset + 1} to ${offset + page.runs.length} of ` : "";
    count.textContent = range + plural(page.total, "run");
    [newer.disabled, older.disabled] = [offset === 0, offset + RUNS_ON_A_PAGE >= page.total];
    newer.hidden = older.hidden = newer.disabled && older.disabled;
  }

  function go(to) {
    offset = to;
    history.replaceState(null, "", `#/runs?${parameters()}`);
    refresh();
  }
  search.oninput = () => go(0);

  return { title: "Runs", content: [heading("h1", "Runs", count), search, runs, h("p.actions", newer, older)], refresh };
}
