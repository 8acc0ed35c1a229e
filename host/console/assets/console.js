// Shows the view that the address names, and keeps it fresh while the page is in sight.

import { caseView } from "./history.js";
import { homeView, runsView } from "./lists.js";
import { liveView } from "./live.js";
import { acceptUploads } from "./upload.js";

const REFRESH_MS = 1000;
const [main, offline] = [document.querySelector("main"), document.querySelector("#offline")];
let view, timer;

function viewOf(hash) {
  const [route, query] = hash.split("?");
  const [, section, ...names] = route.split("/").map(decodeURIComponent);
  if (section === "cases" && names.length === 1) return caseView(names[0]);
  if (section === "runs") return names.length === 2 ? liveView(names.join("/")) : runsView(new URLSearchParams(query));
  return homeView();
}

async function refresh() {
  clearTimeout(timer);
  let trouble = "";
  try {
    await view.refresh();
  } catch (error) {
    trouble = error instanceof TypeError ? "teebox does not answer, so this page may be out of date." : error.message;
  }
  if (offline.textContent !== trouble) Object.assign(offline, { textContent: trouble, hidden: !trouble });
  clearTimeout(timer);
  if (!document.hidden) timer = setTimeout(refresh, REFRESH_MS);
}

function show() {
  view?.leave?.();
  view = viewOf(location.hash);
  main.replaceChildren(...view.content);
  document.title = `${view.title} · teebox`;
  for (const link of document.querySelectorAll("nav a")) link.ariaCurrent = link.text === view.title ? "page" : null;
  refresh();
}

addEventListener("hashchange", () => {
  show();
  main.focus({ preventScroll: true });
  scrollTo(0, 0);
});
addEventListener("visibilitychange", refresh);
acceptUploads(refresh);
show();
