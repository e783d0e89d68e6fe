// The graded rows that were wrong. Later verdicts say that they were shown, so it takes a click.

import { get } from "../api.js";
import { fill, h, region } from "../dom.js";
import { count, number, percent } from "../format.js";
import { mayBuy } from "../roles.js";
import { action, card, note, table } from "../widgets.js";

const own = (text) => h("bdi.own", text);
const given = ({ given }) => (given === null ? h("span.muted", "No label") : own(given));
const share = (part, whole) => (whole ? percent((part * 10_000) / whole) : "—");

const TEXT = ["Text", (row) => own(row.text), "lead"];
const WRONG = [TEXT, ["Expected", (row) => own(row.expected)], ["Given", given]];
const DISPUTED = [...WRONG, ["By", (row) => row.providers.join(", ")]];
const REPEATED = [TEXT, ["Rows", (row) => number(row.rows), "number"], ["Given", given, "spaced"]];
const LABELS = [
  ["Label", (each) => h("b", own(each.label)), "lead"],
  ["Found", (each) => `${each.correct} of ${each.n}`, "number"],
  ["Recall", (each) => share(each.correct, each.n), "number"],
  ["Given wrongly", (each) => number(each.given_wrongly), "number"],
  ["Precision", (each) => share(each.correct, each.correct + each.given_wrongly), "number"],
];

export function mistakesView(id, session) {
  const content = h("div.graded", { tabindex: -1 });
  async function reveal() {
    fill(content, findings(await get(`/missions/${id}/mistakes`)));
    content.focus({ preventScroll: true });
  }
  fill(
    content,
    note("Once you have seen a check row it is no longer fresh, and later verdicts on it say so."),
    h("div", action("", "Show the mistakes", reveal)),
  );

  const about = "Graded rows that were wrong, and known rows whose label may be";
  const view = region((isOffered) => isOffered && card("Mistakes", about, content));
  const { show } = view;
  view.show = ({ ended_at, rows_deleted, quality, auditions }) => {
    const wasGraded = quality || auditions.some((audition) => audition.n);
    show(Boolean(mayBuy(session) && ended_at && !rows_deleted && wasGraded));
  };
  return view;
}

function findings({ graded, graded_in, provider, labels, mistakes, dominant_texts }) {
  if (!graded) return note("This mission graded no rows of its own.");
  const whose = graded_in === "audition" ? `, as ${provider} answered them` : "";
  const rows = `${count(graded, `${graded_in} row`)}${whose}`;
  const disputed = mistakes.filter((each) => each.key_in_doubt);
  const others = mistakes.filter((each) => !each.key_in_doubt);
  return [
    !mistakes.length && note(`There is no mistake in ${rows}.`),
    part("The providers agree against the key here, so the key may be wrong", DISPUTED, disputed),
    part(`${disputed.length ? "Other mistakes" : "Mistakes"} in ${rows}`, WRONG, others),
    part("By label, on those rows alone", LABELS, labels),
    part("Often repeated texts, which no check row speaks for", REPEATED, dominant_texts),
  ];
}

const part = (title, columns, rows) =>
  rows.length > 0 && h("div", h("h3", title), table(columns, rows));
