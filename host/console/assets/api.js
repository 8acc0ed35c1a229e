// Talks to the server. The cookie lets the browser read. Changes need the token, which is kept where only this port's
// pages can get it.

if (location.hash.startsWith("#token=")) {
  localStorage.setItem("token", location.hash.slice("#token=".length));
  history.replaceState(null, "", "/");
}

export const path = (id) => id.split("/").map(encodeURIComponent).join("/");
export const reportOf = (run) => `/logs/${path(run.id)}/summary.html`;

export async function request(url, options = {}) {
  const headers = { ...options.headers, Authorization: `Bearer ${localStorage.getItem("token")}` };
  const response = await fetch(`/api/${url}`, { ...options, headers });
  // The server has a new token, and the page that it sends now asks for it.
  if (response.status === 401 && !options.method) location.reload();
  if (!response.ok) throw new Error((await response.json()).error);
  return response.status === 202 ? null : response.json();
}

export const startRun = (what) =>
  request("runs", { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(what) });

export const cancelRun = (run) => request(`runs/${path(run.id)}/cancel`, { method: "POST" });
