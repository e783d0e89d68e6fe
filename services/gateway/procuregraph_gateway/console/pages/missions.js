import { fill, h } from "../dom.js";
import { micros, moment, number, percent, target, usd, words } from "../format.js";
import { icon } from "../icons.js";
import { mayBuy } from "../roles.js";
import { isAccuracy, isPartial, measure, weakest } from "../targets.js";
import { empty, heading, missionLink, note, statusBadge, table } from "../widgets.js";
import { liveList } from "./list.js";

const COLUMNS = [
  ["Mission", title, "lead"],
  ["Status", (m) => [statusBadge(m.status), reason(m) && note(words(m.reason))]],
  ["Provider", (m) => m.provider ?? "—"],
  ["Rows", rows, "number.wide"],
  ["Quality", quality, "number"],
  ["Spent", spent, "number"],
  ["Created", (m) => h("span.muted", moment(m.created_at)), "number.wide"],
];

export function missionsPage(root, { session, signal }) {
  const start = (text) =>
    mayBuy(session) && h("a.button.primary", { href: "#/missions/new" }, icon("plus"), text);
  const advice = "Bring a file, some rows whose labels you know, and a sentence.";
  const [list, updating] = liveList(
    signal,
    () => "/missions",
    (missions) =>
      missions.length
        ? h("div.card.flush", table(COLUMNS, missions))
        : empty("missions", "No missions yet", advice, start("Start the first")),
  );
  const about = "Each one auditions providers, buys from the best fit, and checks the work.";
  fill(root, heading("Missions", about, start("New mission")), list);
  return updating;
}

const reason = (mission) => mission.reason && mission.reason !== mission.status;

function title({ id, task, agent, tags }) {
  return [missionLink(id, task || "Mission"), note([id.slice(0, 8), agent, ...tags].join(" · "))];
}

function spent({ spent, estimated, budget }) {
  const guess = micros(estimated) > 0n && note(`${usd(estimated)} estimated`);
  return [usd(spent), budget && note(`of ${usd(budget)}`), guess];
}

function rows({ rows }) {
  return rows ? [number(rows.filled), note(`of ${number(rows.filled + rows.blank)}`)] : "—";
}

function quality(mission) {
  const { quality, delivered, targets } = mission;
  if (isPartial(mission)) return [percent(delivered.measured_bp), note("of delivered rows right")];
  const shown = quality ? weakest(quality.metrics) : targets[0];
  return [
    quality ? percent(shown.measured_bp) : "—",
    shown && !isAccuracy(shown) && h("div.muted.small.measure", measure(shown)),
    shown && note(`target ${target(shown.target_bp)}`),
  ];
}
