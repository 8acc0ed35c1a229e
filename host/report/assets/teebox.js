// Adds search to long lists. The pages are complete without it.
for (const list of document.querySelectorAll("[data-search]")) {
  const rows = [...list.children].filter((row) => !row.classList.contains("head"));
  if (rows.length < 10) continue;
  const box = document.createElement("input");
  box.type = "search";
  box.placeholder = box.ariaLabel = list.dataset.search;
  box.addEventListener("input", () => {
    const words = box.value.toLowerCase().split(/\s+/);
    for (const row of rows) {
      const text = row.textContent.toLowerCase();
      row.hidden = !words.every((word) => text.includes(word));
    }
  });
  list.before(box);
}
