import { fill, h } from "./dom.js";
import { refresh } from "./live.js";
import { button } from "./widgets.js";
import { withoutFlags } from "./wording.js";

let fields = 0;

export function field(label, control, hint) {
  control.id ||= `field-${++fields}`;
  if (hint) control.setAttribute("aria-describedby", `${control.id}-hint`);
  return h(
    "div.field",
    h("label", { for: control.id }, label),
    control,
    hint && h("p.muted.small", { id: `${control.id}-hint` }, hint),
  );
}

export const checkbox = (label, attributes) =>
  h("label.check", h("input", { type: "checkbox", ...attributes }), h("span", label));

/** `options` are pairs of value and text. */
export const select = (attributes, options, chosen) =>
  h(
    "select",
    attributes,
    options.map(([value, text]) => h("option", { value, selected: value === chosen }, text)),
  );

export const dollarsInput = (name) =>
  h("input", {
    name,
    required: true,
    inputmode: "decimal",
    pattern: "\\$?[0-9]{1,9}(\\.[0-9]{1,6})?",
    title: "An amount of dollars, like 20 or 0.50",
    placeholder: "20.00",
  });

export const submitButton = (text, kind = "primary") =>
  h(`button.button.${kind}`, { type: "submit" }, text);

/** A form that is sent once at a time, and keeps what was typed if `submit(values)` fails. */
export function form(submit, content, buttons) {
  const problem = h("p.problem", { role: "alert" });
  const element = h("form.form", { onsubmit }, content, problem, h("div.actions", buttons));
  async function onsubmit(event) {
    event.preventDefault();
    if (element.ariaBusy) return;
    element.ariaBusy = "true";
    fill(problem);
    try {
      await submit(Object.fromEntries(new FormData(element)));
    } catch (error) {
      fill(problem, withoutFlags(error.message));
    }
    element.ariaBusy = null;
  }
  return element;
}

/** Asks in a dialog before doing something. */
export function ask({ title, about, content, verb, kind, submit }) {
  async function finish(values) {
    await submit(values);
    dialog.close();
    refresh();
  }
  const buttons = [button("", "Go back", () => dialog.close()), submitButton(verb, kind)];
  const dialog = h(
    "dialog",
    { "aria-label": title, onclose: () => dialog.remove() },
    h("h2", title),
    h("p.muted", about),
    form(finish, content, buttons),
  );
  document.body.append(dialog);
  dialog.showModal();
}
