// Goes on from an ended mission: its terms, to change, then the mandate to confirm.

import { get } from "../api.js";
import { fill, h } from "../dom.js";
import { checkbox, dollarsInput, field, form, select, submitButton } from "../forms.js";
import { mayBuy } from "../roles.js";
import { isAccuracy, measure } from "../targets.js";
import { card, heading, loading, missionLink, notYet } from "../widgets.js";
import { GOALS, mixBox, OPTIONS } from "./brief.js";
import { mandateForm } from "./mandate.js";

export async function retryPage(root, { session, id }) {
  if (!mayBuy(session)) throw new Error("Retrying a mission needs an agent's or an admin's key.");
  fill(root, h("h1.unseen", "Retry"), loading());
  const [request, agents] = await Promise.all([
    get(`/missions/${id}/retry?latest=true`),
    get("/agents"),
  ]);
  // The request lacks the targets that its sentence states.
  const { targets } = await get(`/missions/${request.retries}`);
  const labelTargets = (targets.length ? targets : request.targets).filter((t) => !isAccuracy(t));
  const mandate = h("div");
  let edition = 0;

  function withdrawMandate() {
    edition += 1;
    fill(mandate, notYet("The rows to buy, and everyone who will receive them, appear here."));
  }

  async function review({ budget, quality, goal, mix, fallback, best_effort, ...shares }) {
    const asked = edition;
    const changed = {
      ...request,
      budget: budget.replace("$", ""),
      quality_bp: basisPoints(quality) || null,
      targets: labelTargets.map((each, at) => ({ ...each, target_bp: basisPoints(shares[at]) })),
      options: {
        ...request.options,
        goal,
        mix: Boolean(mix),
        fallback: Boolean(fallback),
        best_effort: Boolean(best_effort),
      },
    };
    const confirming = await mandateForm(changed, session, agents);
    if (asked !== edition) return;
    fill(mandate, confirming);
    confirming.tabIndex = -1;
    confirming.focus();
  }

  const terms = termsForm(request, labelTargets, review);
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

const basisPoints = (share) => Math.round(share * 100);

/** A target that the mission had can be changed, and not dropped: its sentence may state it. */
function shareInput(name, bp) {
  const range = { min: 0.01, max: 100, step: 0.01 };
  return h("input", { name, type: "number", ...range, required: bp > 0, value: bp && bp / 100 });
}

function termsForm({ budget, quality_bp, options, work }, labelTargets, review) {
  const dollars = Object.assign(dollarsInput("budget"), { value: budget ?? "" });
  return form(
    review,
    [
      field("Budget, in dollars", dollars, "To begin with, what the earlier mission left unspent."),
      field(
        "Target for accuracy, in percent",
        shareInput("quality", quality_bp),
        !quality_bp && labelTargets.length > 0 && "Optional.",
      ),
      labelTargets.map((each, at) =>
        field(`Target for ${measure(each)}, in percent`, shareInput(at, each.target_bp)),
      ),
      mixBox(options.mix || !work || work === "labels"), // Another kind of work may be free text.
      field("Choose", select({ name: "goal" }, GOALS, options.goal)),
      checkbox(OPTIONS.fallback, { name: "fallback", checked: options.fallback }),
      checkbox(OPTIONS.best_effort, { name: "best_effort", checked: options.best_effort }),
    ],
    submitButton("Review the mandate"),
  );
}
