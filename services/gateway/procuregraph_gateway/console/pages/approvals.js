import { post } from "../api.js";
import { fill, h } from "../dom.js";
import { capital, count, interval, moment, percent, usd } from "../format.js";
import { ask } from "../forms.js";
import { mayApprove } from "../roles.js";
import { aims, measure } from "../targets.js";
import { action, badge, button, empty, facts, heading, missionLink } from "../widgets.js";
import { liveList } from "./list.js";

export function approvalsPage(root, { session, signal }) {
  const advice = "A payment over the policy's threshold waits here until someone decides.";
  const [list, updating] = liveList(
    signal,
    () => "/approvals",
    (approvals) =>
      approvals.length
        ? approvals.map((approval) => approvalCard(approval, session))
        : empty("approvals", "Nothing waits for approval", advice),
  );
  const about = "An approval holds for this payee and this amount, and for nothing else.";
  fill(root, heading("Approvals", about), list);
  return updating;
}

export function approvalCard(approval, session) {
  const { amount, provider, audition } = approval;
  const isAudition = approval.purpose === "audition";
  return h(
    "section.card.approval",
    h("header", h("h2", `Pay ${provider} up to ${usd(amount)}`), badge("Needs approval", "warn")),
    facts([
      ["Mission", missionLink(approval.mission_id, approval.task || undefined)],
      ["For", isAudition ? "All rounds of an audition" : `Labelling ${work(approval)}`],
      ["Requested by", `${approval.requested_by}, from the grant of ${approval.agent}`],
      ["Budget", `${usd(approval.budget)}, of which ${usd(approval.spent)} is spent`],
      ["Audition", audition ? measured(audition) : "None yet"],
      ["Target", capital(aims(approval.targets))],
      ["Rail", [approval.rail, approval.network].filter(Boolean).join(" on ")],
      ["Expires", moment(approval.expires_at)],
      ["Payee", h("code", approval.payee)],
      ["Proposal digest", h("code", approval.digest)],
    ]),
    h("footer.actions", decisions(approval, session)),
  );
}

function measured(audition) {
  const score = (each) => `${percent(each.measured_bp)} (${interval(each)}) on ${each.n} rows`;
  const named = audition.metrics.map((each) => h("div", `${capital(measure(each))}: ${score(each)}`));
  return named.length ? named : score(audition);
}

const work = ({ rows }) =>
  `${rows ? count(rows.blank + rows.doubtful, "row") : "the file"}, and hidden checks`;

function decisions(approval, session) {
  if (!mayApprove(session)) return h("p.muted", "An approver or an admin can decide this.");
  // The decision names what was shown, so it cannot apply to anything else.
  const { mission_id, proposal_id, version, digest } = approval;
  const decide = (verb) => () =>
    post(`/missions/${mission_id}/${verb}`, { mission_id, proposal_id, version, digest });
  const reject = button("", "Reject", () =>
    ask({
      title: `Reject this payment to ${approval.provider}?`,
      about: "It will not be made, and a rejection cannot be taken back.",
      verb: "Reject payment",
      kind: "danger",
      submit: decide("reject"),
    }),
  );
  if (approval.requested_by === session.owner) {
    return [h("p.muted", "This is your own request, so someone else must approve it."), reject];
  }
  return [reject, action("primary", `Approve ${usd(approval.amount)}`, decide("approve"))];
}
