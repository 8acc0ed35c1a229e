// One run as it goes. It only counts; what a test did is in the run's report.

import { path, reportOf, request } from "./api.js";
import { badge, cancelButton, elapsed, h, heading, titleOf, toneOf, update } from "./parts.js";

const LEVELS = ["error", "failed", "passed", "skipped"];
const MOST_FAILURES_SHOWN = 20;
const MOST_CASES_SHOWN = 200;
const REDRAW_MS = 100;

const noCounts = () => Object.fromEntries(LEVELS.map((level) => [level, 0]));
const sum = (numbers) => numbers.reduce((a, b) => a + b, 0);
const worst = (...levels) => LEVELS.find((level) => levels.includes(level));

function bar(counts, planned) {
  const parts = LEVELS.filter((level) => counts[level]).map((level) => {
    const part = h(`span.${level}`);
    part.style.width = `${(100 * counts[level]) / planned}%`;
    return part;
  });
  const values = { ariaValueNow: sum(Object.values(counts)), ariaValueMax: planned };
  return h("div.bar", { role: "progressbar", ariaLabel: "Tests with a result", ...values }, parts);
}

function caseRow({ name, counts, planned, level, problem, isOpen, message, now }) {
  const state = problem === "unprepared" ? badge("error", "unproven") : level ? badge(level) : badge("quiet", "waiting");
  return h(
    "div.row.item",
    isOpen ? badge("running") : state,
    h("span.what", h("b", name), h("small", now.length ? now.join(", ") : message)),
    h("div.tally", `${sum(Object.values(counts))} of ${planned}`, bar(counts, planned)),
  );
}

const failureRow = ({ case: name, test, level, message }) =>
  h("div.row.item", badge(level), h("span.what", h("b", h("span.faint", `${name}/`), test), h("small", message)));

export function liveView(id) {
  const [cases, failures] = [new Map(), []];
  const [top, figures, progress] = [h("div", { ariaLive: "polite" }), h("ul.figures"), h("div")];
  const [actions, caseList, failureList] = [h("div"), h("div.list", { id: "cases" }), h("div.list", { id: "failures" })];
  const hero = h("section.hero", top, figures, progress, actions);
  const failureSection = h("section", { hidden: true }, heading("h2", "Failures"), failureList);
  let run, redraw;

  function take(event) {
    if (!event.case) return;
    const blank = { name: event.case, counts: noCounts(), selected: 0, pass: 1, now: new Set() };
    const state = cases.get(event.case) ?? cases.set(event.case, blank).get(event.case);
    if (event.event === "case-planned") state.selected = event.selected;
    if (event.event === "case-started") Object.assign(state, { isOpen: true, pass: event.pass });
    if (event.event === "test-started") state.now.add(event.test);
    if (event.event === "test-finished") {
      state.now.delete(event.test);
      state.counts[event.level]++;
      if (["failed", "error"].includes(event.level) && failures.length < MOST_FAILURES_SHOWN) failures.push(event);
    }
    if (event.event === "case-finished") {
      const { problem, message } = event;
      Object.assign(state, { isOpen: false, level: worst(event.level, state.level), problem, message });
    }
  }

  function draw() {
    redraw = null;
    if (!run) return;
    const isRunning = run.verdict === "running";
    const rows = [...cases.values()].map((state) => ({
      ...state,
      isOpen: state.isOpen && isRunning,
      level: state.isOpen ? "error" : state.level,
      planned: state.selected * state.pass,
      now: [...state.now].slice(0, 3),
    }));
    const counts = Object.fromEntries(LEVELS.map((level) => [level, sum(rows.map((row) => row.counts[level]))]));
    const time = isRunning ? Math.max(0, 1000 * (Date.now() - new Date(run.time))) : run.elapsed_us;
    hero.className = `hero ${toneOf(run)}`;
    update(top, [run], () =>
      h("div", h("h1", h("span.word", run.verdict), " ", titleOf(run)), run.message && h("p.reason", `Exit code ${run.exit}: ${run.message}`)),
    );
    figures.replaceChildren(
      ...LEVELS.filter((level) => counts[level]).map((level) => h(`li.${level}`, h("b", counts[level].toLocaleString()), " ", level)),
      h("li", time !== null && [h("b", elapsed(time)), " elapsed"]),
    );
    progress.replaceChildren(bar(counts, sum(rows.map((row) => row.planned))));
    const report = () => h("a.button.primary", { href: reportOf(run) }, "Open the report");
    update(actions, [isRunning], () => h("p.actions", isRunning ? cancelButton(run) : report()), () => "actions");
    if (rows.length > MOST_CASES_SHOWN) rows.sort((a, b) => Boolean(b.isOpen) - Boolean(a.isOpen));
    update(caseList, rows.slice(0, MOST_CASES_SHOWN), caseRow, (row) => row.name);
    update(failureList, failures, failureRow, (event) => event.seq);
    failureSection.hidden = !failures.length;
  }

  // After a broken connection the browser resumes by itself, from the last `seq` that it saw.
  const events = new EventSource(`/api/runs/${path(id)}/events?brief=true`);
  events.onmessage = ({ data }) => {
    const event = JSON.parse(data);
    take(event);
    redraw ??= setTimeout(draw, REDRAW_MS);
    if (event.event === "run-finished") {
      events.close();
      setTimeout(refresh, REDRAW_MS);
    }
  };
  events.onerror = () => run?.verdict === "unfinished" && events.close();

  async function refresh() {
    if (!run || run.verdict === "running") run = await request(`runs/${path(id)}`);
    draw();
  }

  return { title: "Run", content: [hero, failureSection, heading("h2", "Cases"), caseList], refresh, leave: () => events.close() };
}
