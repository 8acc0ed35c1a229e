// One case: each test over the last runs.

import { reportOf, request } from "./api.js";
import { badge, fill, h, heading, plural, runButton, runRow, update } from "./parts.js";

// Colour is never the only sign.
const SIGNS = { failed: "×", error: "!", skipped: "–" };

function testRow({ test, levels, flaky, newly_failing, runs }) {
  const cell = (level, place) => {
    const title = `${level ?? "no result"}, ${new Date(runs[place].time).toLocaleString()}`;
    // The list of runs below leads the keyboard to the same reports.
    return h(`a.${level ?? "quiet"}`, { href: reportOf(runs[place]), title, ariaLabel: title, tabIndex: -1 }, SIGNS[level]);
  };
  const last = levels.at(-1);
  const marks = [newly_failing && badge("failed", "newly failing"), flaky && badge("flaky")].filter(Boolean);
  return h(
    "div.row.item",
    last ? badge(last) : badge("quiet", "no result"),
    h("span.what", h("b", test), marks.flatMap((mark) => [" ", mark])),
    h("span.strip", levels.map(cell)),
  );
}

export function caseView(name) {
  const [hero, tests, runs] = [h("div"), h("div.list", { id: "tests" }), h("div.list", { id: "runs" })];
  const about = h("span.faint");
  let shown;

  function heroOf({ item, last }) {
    const pin = item?.digest && h("p.faint", "Digest, for a pin: ", h("code", item.digest));
    const report = last && h("a", { href: reportOf(last) }, "Last report");
    return h(
      `section.hero.${item?.problem ? "error" : item?.last ? (item.last.level ?? "running") : "quiet"}`,
      h("h1", item?.last && !item.problem && h("span.word", `${item.last.verdict} `), name, " ", h("span.faint", item?.version)),
      h("p", item ? item.description : "Its bundle is no longer in testcases/."),
      item?.problem ? h("pre", item.problem) : pin,
      h("p.actions", item && !item.problem && runButton({ case: name }, name, "Run", ".primary"), report),
    );
  }

  return {
    title: name,
    content: [hero, heading("h2", "Tests", about), tests, heading("h2", "Runs"), runs],
    async refresh() {
      const item = (await request("cases")).cases.find((item) => item.name === name);
      // A history reads whole journals, so it is asked for only when there is news.
      const state = JSON.stringify(item ?? null);
      if (state === shown) return;
      const history = await request(`cases/${encodeURIComponent(name)}/history`);
      shown = state;
      update(hero, [{ item, last: history.runs.at(-1) }], heroOf, () => name);
      const times = history.runs.map(({ id, time }) => ({ id, time }));
      fill(tests, history.tests.map((test) => ({ ...test, runs: times })), testRow, (row) => row.test, "No test has a result yet.");
      const part = history.test_count > history.tests.length ? `${history.tests.length} of ${history.test_count} tests, ` : "";
      about.textContent = history.runs.length ? `${part}${plural(history.runs.length, "run")}, the newest on the right` : "";
      const running = item?.last?.verdict === "running" ? [item.last] : [];
      fill(runs, [...running, ...history.runs.toReversed()], runRow, (run) => run.id, "It has not run yet.");
    },
  };
}
