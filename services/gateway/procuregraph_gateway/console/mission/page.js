import { get } from "../api.js";
import { fill, h, region } from "../dom.js";
import { keepFresh } from "../live.js";
import { approvalCard } from "../pages/approvals.js";
import { card, loading } from "../widgets.js";
import { figures } from "./figures.js";
import { follow, narration } from "./follow.js";
import { graphView } from "./graph.js";
import { header } from "./header.js";
import { mistakesView } from "./mistakes.js";
import { mix } from "./mix.js";
import { explanation, notices } from "./notices.js";
import { offers } from "./offers.js";
import { paymentsView } from "./payments.js";
import { plot } from "./plot.js";
import { rulesView } from "./rules.js";
import { timelineView } from "./timeline.js";
import { tranches, weakSpots } from "./tranches.js";
import { verdict } from "./verdict.js";

export function missionPage(root, { session, signal, id }) {
  fill(root, h("h1.unseen", "Mission"), loading());
  const events = [];
  let nodes, show;
  let story = {};
  let byModel = { pending: true, explanation: null, lines: [] };

  async function load() {
    nodes ??= await get("/graph");
    const [mission, steps, approvals] = await Promise.all([
      get(`/missions/${id}`),
      get(`/missions/${id}/steps`),
      get(`/approvals?mission_id=${id}`),
    ]);
    const ending = events.findLast(({ type }) => /^(mission.ended|fallback.decided)$/.test(type));
    if (ending && !story[ending.seq]) story = await narration(id, signal).catch(() => story);
    if (mission.ended_at && byModel.pending) byModel = await get(`/missions/${id}/story`);
    return { mission, steps, approvals: approvals.items, events, story, byModel };
  }

  follow(id, events, signal);
  return keepFresh(signal, load, (state) =>
    (show ??= layOut(root, nodes, session, state.mission))(state),
  );
}

/** Builds the page once, and gives the function that brings it up to date. */
function layOut(root, nodes, session, { id, ended_at }) {
  const view = {
    header: region((mission) => header(mission, session)),
    approvals: region((approvals) => approvals.map((each) => approvalCard(each, session))),
    notices: region(notices),
    figures: region(figures),
    verdict: region(verdict),
    mix: region(mix),
    explanation: region(explanation),
    graph: graphView(nodes),
    plot: region(plot),
    offers: region(offers),
    tranches: region(tranches),
    weakSpots: region(weakSpots),
    mistakes: mistakesView(id, session),
    rules: rulesView(),
    payments: paymentsView(session.explorers),
    timeline: timelineView(),
  };
  const status = h("p.unseen", { role: "status" });
  fill(
    root,
    view.header,
    status,
    view.approvals,
    view.notices,
    view.figures,
    view.verdict,
    view.explanation,
    view.mix,
    // While it runs, the graph is the news. Afterwards the evidence is.
    !ended_at && view.graph,
    h(
      "div.pair",
      card("Quality against price", "Auditions, with 95% intervals", view.plot),
      card("Offers", "Why each won or lost", view.offers),
    ),
    view.mistakes,
    ended_at && view.graph,
    h(
      "div.pair",
      card("Accuracy by tranche", "On hidden check rows", view.tranches, view.weakSpots),
      view.rules,
    ),
    h("div.pair", view.timeline, view.payments),
  );

  return ({ mission, steps, approvals, events, story, byModel }) => {
    const { auditions, targets, target_bp } = mission;
    const ended = Boolean(mission.ended_at);
    const said = `Mission status: ${mission.status}`;
    if (status.textContent !== said) status.textContent = said;
    if (mission.task) document.title = `${mission.task} · ProcureGraph`;
    view.header.show(mission);
    view.approvals.show(approvals);
    view.notices.show(mission);
    view.figures.show(mission);
    view.verdict.show(mission.quality);
    view.mix.show(mission);
    view.graph.show(steps, mission.status);
    view.plot.show(auditions, targets, ended);
    view.offers.show(auditions, targets, ended, Boolean(mission.mix));
    view.tranches.show(mission.tranches, target_bp, ended);
    view.weakSpots.show(mission.weakest_labels, mission.confusions);
    view.mistakes.show(mission);
    view.rules.show(events);
    view.payments.show(mission.payments, events);
    view.timeline.show(events, story, byModel.lines);
    view.explanation.show(byModel.explanation);
  };
}
