import { h } from "../dom.js";
import { notYet } from "../widgets.js";
import { chart, label, mark } from "./chart.js";

export function tranches(all, targetBp, ended) {
  const scores = all.filter((tranche) => tranche.n);
  if (!scores.length) return notYet(ended ? "No work was checked." : "No tranche is checked yet.");
  const tip = (t) =>
    `Tranche ${t.tranche}, ${t.provider}: ${t.correct} of ${t.n} right${t.suspect ? ", doubtful" : ""}`;
  return chart({
    description: scores.map(tip).join(". "),
    scores,
    targetBp,
    xTitle: "Tranche",
    draw: ({ left, right, bottom, y }) =>
      scores.map((score, index) => {
        const x = left + ((index + 0.5) / scores.length) * (right - left);
        const kind = score.suspect || score.high_bp < targetBp ? "suspect" : "";
        return [
          mark(kind, x, y, score, tip(score)),
          label("middle", x, bottom + 18, score.tranche),
        ];
      }),
  });
}

export function weakSpots(weakest, confusions) {
  const list = (title, items) =>
    items.length > 0 &&
    h(
      "div",
      h("h3", title),
      h(
        "ul",
        items.map(([what, tally]) => h("li", h("span", what), tally)),
      ),
    );
  const confused = ({ expected, given }) => [
    h("bdi", expected),
    " → ",
    h("bdi", given ?? "no label"),
  ];
  return h(
    "div.mistakes",
    list(
      "Weakest labels",
      weakest.map((each) => [each.label, `${each.correct} of ${each.n}`]),
    ),
    list(
      "Most confused",
      confusions.map((each) => [confused(each), `×${each.count}`]),
    ),
  );
}
