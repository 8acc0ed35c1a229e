// Takes bundles from the button, or from a drop anywhere on the page.

import { request } from "./api.js";
import { notify } from "./parts.js";

export function acceptUploads(afterEach) {
  async function send(files) {
    for (const file of files) {
      const sending = notify("running", `Uploading ${file.name}…`);
      try {
        const { name, version, kind } = await request("bundles", { method: "POST", body: file });
        notify("passed", `The ${kind} ${name} ${version} is in testcases/.`);
      } catch (error) {
        notify("failed", `${file.name} was refused: ${error.message}`);
      }
      sending.remove();
      afterEach();
    }
  }

  const [chooser, overlay] = [document.querySelector("#files"), document.querySelector("#drop")];
  document.querySelector("#upload").onclick = () => chooser.click();
  chooser.onchange = () => {
    send([...chooser.files]);
    chooser.value = "";
  };

  addEventListener("dragover", (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    overlay.hidden = false;
  });
  addEventListener("dragleave", () => (overlay.hidden = true));
  addEventListener("drop", (event) => {
    if (!event.dataTransfer.files.length) return;
    event.preventDefault();
    overlay.hidden = true;
    send([...event.dataTransfer.files]);
  });
}
