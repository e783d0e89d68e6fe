// A new mission: files, then columns, then the sentence, then the mandate to confirm.

import { get } from "../api.js";
import { fill, h } from "../dom.js";
import { mayBuy } from "../roles.js";
import { card, heading, loading, notYet } from "../widgets.js";
import { briefForm } from "./brief.js";
import { columnsForm } from "./columns.js";
import { fileDrop } from "./files.js";
import { mandateForm } from "./mandate.js";

export async function startPage(root, { session }) {
  if (!mayBuy(session)) throw new Error("Starting a mission needs an agent's or an admin's key.");
  const about = "No provider gets a row, and nothing is spent, until you confirm.";
  fill(root, heading("New mission", about), loading());
  const agents = await get("/agents");

  const files = {};
  const columns = h("div");
  const mandate = h("div");
  let reading = null;
  let edition = 0;

  // A mandate is shown only for as long as it describes what is in the form.
  function withdrawMandate() {
    edition += 1;
    fill(mandate, notYet("The terms, and everyone who will receive rows, appear here."));
  }

  function setReading(value) {
    reading = value;
    withdrawMandate();
  }

  const onFile = (name) => (dataset) => {
    files[name] = dataset;
    setReading(null);
    const form =
      files.data && columnsForm({ ...files }, (value) => form.isConnected && setReading(value));
    fill(columns, form || notYet("Add a file, and its columns appear here."));
  };

  async function review(brief) {
    if (!reading) throw new Error("First add a file whose columns can be read.");
    const asked = edition;
    const form = await mandateForm({ ...reading, ...brief }, session, agents);
    if (asked !== edition) return;
    fill(mandate, form);
    form.tabIndex = -1;
    form.focus();
  }

  const brief = briefForm(session, agents, review);
  brief.addEventListener("input", withdrawMandate);
  onFile("data")(null);
  root.classList.add("narrow");
  root.lastChild.replaceWith(
    h(
      "div.steps",
      card(
        "Files",
        "CSV, TSV, JSON Lines, Excel or Parquet, up to 256 MB",
        h(
          "div.drops",
          fileDrop("Rows to label", "Rows with a label count as known", onFile("data")),
          fileDrop("Answer key", "Optional: more rows with known labels", onFile("answer_key")),
        ),
      ),
      card("Columns", null, columns),
      card("Brief", null, brief),
      card("Mandate", null, mandate),
    ),
  );
}
