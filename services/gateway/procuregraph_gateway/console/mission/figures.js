import { h } from "../dom.js";
import { interval, micros, number, percent, target, usd } from "../format.js";
import { badge, note, stat } from "../widgets.js";

export function figures(mission) {
  const { items, items_labelled, provider, auditions } = mission;
  const heard = auditions.filter((audition) => audition.n).length;
  return h(
    "div.card.stats.outcome",
    quality(mission),
    stat("Provider", provider ?? "—", note(`${heard} of ${auditions.length} offers auditioned`)),
    stat(
      "Rows labelled",
      items ? number(items_labelled) : "—",
      items > 0 && note(`of ${number(items)}, with hidden checks`),
    ),
    budget(mission),
  );
}

function quality({ quality, target_bp }) {
  const aim = target_bp && `target ${target(target_bp)}`;
  if (!quality) return stat("Quality", "—", note(aim ? `Not measured; ${aim}` : "Not measured"));
  const verdict = quality.passed ? badge("Passed", "good") : badge("Missed", "bad");
  return stat(
    "Quality",
    [percent(quality.measured_bp), verdict],
    note(`${interval(quality)} on ${quality.n} hidden rows`),
    note(`${quality.conclusive ? "Conclusive" : "Not conclusive"}; ${aim}`),
  );
}

function budget({ budget, spent, reserved, ended_at }) {
  if (!budget) return stat("Budget", "—");
  const left = micros(budget) - micros(spent) - micros(reserved);
  const parts = [
    ["spent", "Spent", micros(spent)],
    ["reserved", "Reserved", micros(reserved)],
    ["available", ended_at ? "Unspent" : "Available", left > 0n ? left : 0n],
  ];
  const segment = ([kind, , amount]) =>
    amount > 0n && h(`i.${kind}`, { style: { flexGrow: String(amount) } });
  const entry = ([kind, name, amount]) => h("li", h(`i.${kind}`), `${name} `, h("b", usd(amount)));
  return stat(
    "Budget",
    usd(budget),
    h("div.meter", parts.map(segment)),
    h("ul.legend", parts.map(entry)),
  );
}
