import { post } from "../api.js";
import { fill, h } from "../dom.js";
import { number } from "../format.js";
import { icon } from "../icons.js";
import { button } from "../widgets.js";

const BYTES_MAX = 256 * 2 ** 20;

/** Uploads a chosen or dropped file. `onChange` gets its dataset, or null while there is none. */
export function fileDrop(title, hint, onChange) {
  // The input lies unseen over the whole zone, so dropping and the keyboard need no code.
  const input = h("input", {
    type: "file",
    "aria-label": title,
    onchange: () => take(input.files[0]),
  });
  const status = h("span.muted.small", { role: "status" }, hint);
  const remove = button("quiet.small", "Remove", () => take(null));
  const zone = h("div.drop", input, icon("upload"), h("b", title), status, remove);
  let latest;

  function show(state, text) {
    zone.dataset.state = state;
    fill(status, text);
  }

  async function take(file) {
    latest = file;
    input.value = "";
    onChange(null);
    if (!file) return show("", hint);
    if (file.size > BYTES_MAX) return show("failed", `${file.name} is over 256 MB. Split it.`);
    show("busy", `Uploading ${file.name}…`);
    const body = new FormData();
    body.append("file", file);
    try {
      const dataset = await post("/datasets", body);
      if (file !== latest) return;
      show("done", `${dataset.name} · ${number(Math.ceil(dataset.bytes / 1024))} kB`);
      onChange(dataset);
    } catch (error) {
      if (file === latest) show("failed", `${error.message} Choose the file again.`);
    }
  }

  return zone;
}
