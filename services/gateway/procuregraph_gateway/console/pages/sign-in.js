import { post } from "../api.js";
import { fill, h } from "../dom.js";
import { field, form, submitButton } from "../forms.js";
import { brand } from "../shell.js";
import { callout } from "../widgets.js";

export function signInPage(problem, enter) {
  document.title = "Sign in · ProcureGraph";
  const input = h("input", { name: "key", type: "password", required: true, autocomplete: "off" });
  async function submit({ key }) {
    await post("/session", { key: key.trim() });
    input.value = "";
    enter();
  }
  const hint = "It is exchanged for a 12-hour session, and this page does not keep it.";
  fill(
    document.body,
    h(
      "main.sign-in",
      brand(),
      h(
        "div.card",
        h("h1", "Sign in"),
        problem && callout("warn", problem),
        form(submit, field("API key", input, hint), submitButton("Sign in")),
      ),
      h("p.muted.small", "Or get a one-time link: ", h("code", "procuregraph console")),
    ),
  );
  input.focus();
}
