import { post } from "../api.js";
import { fill, h } from "../dom.js";
import { micros, moment, usd, words } from "../format.js";
import { ask, checkbox, field, select } from "../forms.js";
import { refresh } from "../live.js";
import { isAdmin } from "../roles.js";
import { badge, button, empty, heading, missionLink, note, table } from "../widgets.js";
import { liveList } from "./list.js";

const RULINGS = [
  ["", "Choose…"],
  ["release", "Release it: the money did not move"],
  ["spend", "Count it as spent"],
];

export function casesPage(root, { session, signal }) {
  const filter = checkbox("Include closed", { onchange: refresh });
  const columns = [
    ["Case", title, "lead"],
    [
      "Kind",
      (c) => badge(words(c.kind), c.closed_at ? "" : c.kind === "incident" ? "bad" : "warn"),
    ],
    ["Provider", (c) => c.provider ?? "—"],
    ["Mission", (c) => (c.mission_id ? missionLink(c.mission_id) : "—")],
    ["Amount", (c) => [usd(c.amount), holdsMoney(c) && note(`${usd(c.held)} held`)], "number"],
    [
      "Actions",
      (c) => (c.closed_at ? badge("Closed") : isAdmin(session) && resolver(c)),
      "buttons",
    ],
  ];
  const advice = "Unproven payments, refund claims and steps that keep failing appear here.";
  const [list, updating] = liveList(
    signal,
    () => `/cases?closed=${filter.firstChild.checked}`,
    (cases) =>
      cases.length
        ? h("div.card.flush", table(columns, cases))
        : empty("cases", "No cases", advice),
  );
  fill(root, heading("Cases", "What the system could not settle by itself.", filter), list);
  return updating;
}

const holdsMoney = ({ kind, held }) => ["hold", "incident"].includes(kind) && micros(held) > 0n;

function title(item) {
  const closing = item.closed_at && `${item.closed_by ?? "The rail"}: ${item.resolution}`;
  const notes = [`Opened ${moment(item.opened_at)}`, item.detail, closing];
  return [h("b", words(item.code)), notes.map((text) => text && note(text))];
}

function resolver(item) {
  const isParked = item.kind === "parked_message";
  return button("small", isParked ? "Retry" : "Resolve", () =>
    ask({
      title: isParked ? "Try this step again" : "Resolve this case",
      about: "Your name and your reason go into the ledger.",
      content: [
        holdsMoney(item) &&
          field(`${usd(item.held)} is held`, select({ name: "ruling", required: true }, RULINGS)),
        field("Reason", h("textarea", { name: "reason", required: true, maxlength: 1000 })),
      ],
      verb: isParked ? "Retry step" : "Close case",
      submit: (resolution) => post(`/cases/${item.id}/resolve`, resolution),
    }),
  );
}
