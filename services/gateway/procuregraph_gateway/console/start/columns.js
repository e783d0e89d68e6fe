import { download, get, post, request } from "../api.js";
import { fill, h, region } from "../dom.js";
import { count } from "../format.js";
import { checkbox, field, select } from "../forms.js";
import { action, button, callout, loading } from "../widgets.js";
import { withoutFlags } from "../wording.js";

const SAMPLE_ROWS = 300;

/** Shows how the files are read, and lets that be changed. `onRead` gets what to send, or null. */
export function columnsForm({ data, answer_key }, onRead) {
  const choices = {};
  const element = fill(region(draw), loading());
  let latest;

  async function read(changes) {
    Object.assign(choices, changes);
    const source = (latest = { data: data.id, answer_key: answer_key?.id, ...choices });
    const query = new URLSearchParams(choices.sheet ? { sheet: choices.sheet } : {});
    onRead(null);
    const [head, workload] = await Promise.allSettled([
      get(`/datasets/${data.id}/head?${query}`),
      post("/workloads", source),
    ]);
    if (source !== latest) return;
    element.show(head.value, workload.value, workload.reason?.message, choices);
    onRead(workload.value ? source : null);
  }

  function draw(head, workload, problem) {
    const text = workload?.text_columns ?? choices.text_columns ?? [];
    const label = workload?.label_column ?? choices.label_column;
    const roleOf = (name) => (text.includes(name) ? "is-text" : name === label ? "is-label" : "");
    const said = workload?.warnings.join(" ") ?? problem;
    return [
      h(
        "div.choices",
        head && [textChoice(head.columns, text), labelChoice(head.columns, label)],
        (head?.sheet || /\.xlsx$/i.test(data.name)) && sheetChoice(head?.sheet),
      ),
      head && firstRows(head, roleOf),
      h("div", { role: "status" }, workload ? summary(workload) : refusal(problem)),
      (choices.labels_checked || said.includes("--labels-checked")) && checkedChoice(),
      workload && said.includes("procuregraph sample") && h("div", sheetButton()),
    ];
  }

  function textChoice(columns, chosen) {
    const boxes = columns.map((value, index) =>
      checkbox(value, { id: `text-${index}`, value, checked: chosen.includes(value) }),
    );
    const ticked = () => [...set.querySelectorAll(":checked")].map((box) => box.value);
    const onchange = () => read({ text_columns: ticked() });
    const set = h("fieldset", { onchange }, h("legend", "Text"), boxes);
    return set;
  }

  function labelChoice(columns, chosen) {
    const names = [...new Set([...columns, chosen].filter(Boolean))];
    const options = [["", "Detect it"], ...names.map((name) => [name, name])];
    const onchange = ({ target }) => read({ label_column: target.value || undefined });
    return field("Label", select({ id: "label-column", onchange }, options, chosen));
  }

  function sheetChoice(sheet) {
    const onchange = ({ target }) => read({ sheet: target.value || undefined });
    return field("Sheet", h("input", { id: "sheet", value: choices.sheet ?? sheet, onchange }));
  }

  function checkedChoice() {
    const onchange = ({ target }) => read({ labels_checked: target.checked || undefined });
    const attributes = { id: "labels-checked", checked: choices.labels_checked, onchange };
    return checkbox("A person has checked every label that came from an earlier result", attributes);
  }

  function sheetButton() {
    return action("small", "Download a sheet to label", async () => {
      const body = { data: data.id, rows: SAMPLE_ROWS, ...choices };
      await download(await request("POST", "/samples", { body }), `to-label-${data.name}`);
    });
  }

  function refusal(problem) {
    return callout(
      "warn",
      "These files cannot be used yet",
      withoutFlags(problem),
      problem.includes("procuregraph sample")
        ? sheetButton()
        : button("small", "Read again", () => read()),
    );
  }

  queueMicrotask(read);
  return element;
}

function firstRows({ columns, rows }, roleOf) {
  const line = (tag, cells) =>
    h(
      "tr",
      cells.map((cell, index) => h(`${tag}.${roleOf(columns[index])}`, cell)),
    );
  return h(
    "div.sheet",
    { tabindex: 0, role: "group", "aria-label": "The first rows" },
    h(
      "table",
      h("thead", line("th", columns)),
      h(
        "tbody",
        rows.map((row) => line("td", row)),
      ),
    ),
  );
}

function summary({ work_rows, known_rows, labels, warnings }) {
  const sizes = `${count(work_rows, "row")} to label · ${count(known_rows, "known row")}`;
  const tone = warnings.length ? "warn" : "good";
  return callout(tone, `${sizes} · ${labels} labels`, ...warnings.map(withoutFlags));
}
