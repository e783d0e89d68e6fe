import { download, post, request } from "../api.js";
import { h } from "../dom.js";
import { duration, moment } from "../format.js";
import { ask } from "../forms.js";
import { icon } from "../icons.js";
import { mayBuy } from "../roles.js";
import { action, button, statusBadge } from "../widgets.js";

export function header(mission, session) {
  const { created_at, ended_at, deadline } = mission;
  const about = [
    `Agent ${mission.agent}`,
    moment(created_at),
    ended_at && `took ${duration((new Date(ended_at) - new Date(created_at)) / 1000)}`,
    !ended_at && deadline && `due ${moment(deadline)}`,
    ...mission.tags,
  ];
  return h(
    "header.heading",
    h(
      "div",
      h("p.trail", h("a", { href: "#/missions" }, "Missions"), " / ", h("code", mission.id)),
      h("div.title", h("h1", mission.task || "Mission"), statusBadge(mission.status)),
      h("p.muted", about.filter(Boolean).join(" · ")),
    ),
    h(
      "div.actions",
      mayBuy(session) && !ended_at && controls(mission),
      mayBuy(session) && retry(mission),
      downloads(mission, session),
    ),
  );
}

function controls({ id, status, wait }) {
  const control = (verb) => () => post(`/missions/${id}/${verb}`);
  const cancel = () =>
    ask({
      title: "Cancel this mission?",
      about: "What was delivered is kept, and what was not spent is returned.",
      verb: "Cancel mission",
      kind: "danger",
      submit: control("cancel"),
    });
  const isHeld = status === "paused" || (wait && !wait.until);
  const [text, verb] =
    status === "created" ? ["Start", "run"] : isHeld ? ["Resume", "resume"] : ["Pause", "pause"];
  return [action("", text, control(verb)), button("", "Cancel", cancel)];
}

function retry({ id, status, ended_at, rows, quality, rows_deleted }) {
  const hasGaps = quality && rows && rows.blank + rows.doubtful > 0;
  const isUnfinished = ended_at && (status !== "completed" || hasGaps);
  return isUnfinished && !rows_deleted && h("a.button", { href: `#/missions/${id}/retry` }, "Retry");
}

function downloads({ id, ended_at, items_labelled, follows, retries, rows_deleted }, session) {
  const fetching = (what, name) => async () =>
    download(await request("GET", `/missions/${id}/${what}`), name);
  const hasResult = mayBuy(session) && !rows_deleted && (items_labelled > 0 || follows || retries);
  const [kind, text] = ended_at ? ["primary", "Result"] : ["", "Result so far"];
  return [
    ended_at &&
      action("", [icon("download"), "Receipt"], fetching("receipt", `receipt-${id}.json`)),
    hasResult && action("", [icon("download"), "With details"], fetching("result?details=true")),
    hasResult && action(kind, [icon("download"), text], fetching("result")),
  ];
}
