import { h, svg } from "../dom.js";
import { percent } from "../format.js";
import { notYet } from "../widgets.js";
import { chart, label, mark } from "./chart.js";

export function tranches(all, targetBp, ended) {
  const scores = all.filter((tranche) => tranche.n);
  if (!scores.length) return notYet(ended ? "No work was checked." : "No tranche is checked yet.");
  const tip = (t) =>
    `Tranche ${t.tranche}, ${t.provider}: ${t.correct} of ${t.n} right` +
    (t.held_to_bp ? `, held to ${percent(t.held_to_bp)}` : "") +
    (t.suspect ? ", doubtful" : "");
  // A mix's providers get the hard rows, so each tranche has a bar of its own.
  const bars = scores.map((each) => each.held_to_bp).filter(Boolean);
  return chart({
    description: scores.map(tip).join(". "),
    scores: [...scores, ...bars.map((low_bp) => ({ low_bp }))],
    targetBp: bars.length ? null : targetBp,
    xTitle: bars.length ? "Tranche. Dashes: the least expected on such hard rows" : "Tranche",
    draw: ({ left, right, bottom, y }) =>
      scores.map((score, index) => {
        const x = left + ((index + 0.5) / scores.length) * (right - left);
        const [bar, reach] = [score.held_to_bp, (right - left) / scores.length / 2];
        const kind = score.suspect || score.high_bp < (bar ?? targetBp) ? "suspect" : "";
        return [
          bar && svg("line.target", { x1: x - reach, x2: x + reach, y1: y(bar), y2: y(bar) }),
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
