// Goes on from an ended mission: its terms, to change, then the mandate to confirm.

import { get } from "../api.js";
import { fill, h } from "../dom.js";
import { checkbox, dollarsInput, field, form, select, submitButton } from "../forms.js";
import { mayBuy } from "../roles.js";
import { card, heading, loading, missionLink, notYet } from "../widgets.js";
import { GOALS, OPTIONS } from "./brief.js";
import { mandateForm } from "./mandate.js";

export async function retryPage(root, { session, id }) {
  if (!mayBuy(session)) throw new Error("Retrying a mission needs an agent's or an admin's key.");
  fill(root, h("h1.unseen", "Retry"), loading());
  const [request, agents] = await Promise.all([
    get(`/missions/${id}/retry?latest=true`),
    get("/agents"),
  ]);
  const mandate = h("div");
  let edition = 0;

  function withdrawMandate() {
    edition += 1;
    fill(mandate, notYet("The rows to buy, and everyone who will receive them, appear here."));
  }

  async function review({ budget, quality, goal, fallback }) {
    const asked = edition;
    const changed = {
      ...request,
      budget: budget.replace("$", ""),
      quality_bp: Math.round(quality * 100),
      options: { ...request.options, goal, fallback: Boolean(fallback) },
    };
    const confirming = await mandateForm(changed, session, agents);
    if (asked !== edition) return;
    fill(mandate, confirming);
    confirming.tabIndex = -1;
    confirming.focus();
  }

  const terms = termsForm(request, review);
  terms.addEventListener("input", withdrawMandate);
  withdrawMandate();
  root.classList.add("narrow");
  const about = [
    "It pays only for the rows that mission ",
    missionLink(request.retries),
    " left missing or doubtful.",
  ];
  fill(
    root,
    heading("Retry", about),
    h("div.steps", card("Terms", null, terms), card("Mandate", null, mandate)),
  );
}

function termsForm({ budget, quality_bp, options }, review) {
  const dollars = Object.assign(dollarsInput("budget"), { value: budget ?? "" });
  const share = { name: "quality", type: "number", min: 0.01, max: 100, step: 0.01 };
  return form(
    review,
    [
      field("Budget, in dollars", dollars, "To begin with, what the earlier mission left unspent."),
      field("Target, in percent", h("input", { ...share, required: true, value: quality_bp / 100 })),
      field("Choose", select({ name: "goal" }, GOALS, options.goal)),
      checkbox(OPTIONS.fallback, { name: "fallback", checked: options.fallback }),
    ],
    submitButton("Review the mandate"),
  );
}
