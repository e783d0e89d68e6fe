// Each policy rule's result, for one proposal at a time. The latest is shown unless one is picked.

import { h, region } from "../dom.js";
import { usd, words } from "../format.js";
import { select } from "../forms.js";
import { icon } from "../icons.js";
import { badge, card, notYet } from "../widgets.js";

const VERDICTS = {
  allow: ["Allowed", "good", "check"],
  escalate: ["Needs approval", "warn", "wait"],
  validation_block: ["Blocked", "bad", "cross"],
  security_block: ["Security block", "bad", "cross"],
};

export function rulesView() {
  let decisions = [];
  let picked = null;
  const onchange = ({ target }) => content.show(decisions, (picked = Number(target.value)));

  const content = region(() => {
    if (!decisions.length) return notYet("No payment has been proposed.");
    const shown = decisions.find(({ seq }) => seq === picked) ?? decisions.at(-1);
    const options = decisions.map(({ seq, title }) => [seq, title]);
    const [verdict, tone] = VERDICTS[shown.verdict];
    return [
      h(
        "div.picker",
        select({ "aria-label": "Proposal", onchange }, options, shown.seq),
        badge(verdict, tone),
      ),
      h("ul.rules", shown.results.map(rule)),
    ];
  });

  const element = card("Policy", "Every rule, for every proposal", content);
  element.show = (events) => content.show((decisions = decisionsIn(events)), picked);
  return element;
}

function rule({ rule, verdict, code }) {
  const [text, tone, picture] = VERDICTS[verdict];
  const result = code ? h("b.small", words(code)) : h("span.unseen", text);
  return h(`li.${tone}`, icon(picture), h("div", h("div", words(rule)), result));
}

function decisionsIn(events) {
  const proposals = new Map();
  const decisions = [];
  for (const { seq, type, data } of events) {
    if (type === "payment.proposed") proposals.set(data.proposal.id, data.proposal);
    if (type !== "policy.decided") continue;
    const { purpose, amount, provider } = proposals.get(data.proposal_id);
    const title = `${decisions.length + 1}. ${words(purpose)}: ${usd(amount)} to ${provider}`;
    decisions.push({ seq, title, ...data.decision });
  }
  return decisions;
}
