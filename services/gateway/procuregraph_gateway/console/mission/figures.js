import { h } from "../dom.js";
import { interval, micros, number, percent, target, usd } from "../format.js";
import { badge, note, stat } from "../widgets.js";

export function figures(mission) {
  const { provider, auditions } = mission;
  const heard = auditions.filter((audition) => audition.n).length;
  return h(
    "div.card.stats.outcome",
    quality(mission),
    stat("Provider", provider ?? "—", note(`${heard} of ${auditions.length} offers auditioned`)),
    rows(mission),
    budget(mission),
  );
}

function rows({ rows, sources }) {
  if (!rows) return stat("Rows labelled", "—", note("Not counted for this mission"));
  const gaps = ["blank", "doubtful"].filter((kind) => rows[kind]);
  const origin = ({ source, rows, cost }) =>
    note(
      `${number(rows)} ${source === "known" ? "known" : `from ${source}`}`,
      micros(cost) > 0n && `, for ${usd(cost)}`,
    );
  const whole = `of ${number(rows.filled + rows.blank)}`;
  return stat(
    "Rows labelled",
    number(rows.filled),
    note([whole, ...gaps.map((kind) => `${number(rows[kind])} ${kind}`)].join(" · ")),
    sources.length > 1 && sources.map(origin),
  );
}

function quality({ quality, delivered, target_bp }) {
  const aim = target_bp && `target ${target(target_bp)}`;
  const shown = delivered ?? quality;
  if (!shown) return stat("Quality", "—", note(aim ? `Not measured; ${aim}` : "Not measured"));
  const grounds = note(`${interval(shown)} on ${shown.n} hidden rows`);
  // How good the labels are is one thing, and how many came is another.
  if (shown.measured_bp !== quality?.measured_bp) {
    const whole = quality && `Whole file: ${percent(quality.measured_bp)}, as blanks count as wrong`;
    const notes = [grounds, note([whole, aim].filter(Boolean).join("; "))];
    return stat("Quality of delivered rows", percent(shown.measured_bp), notes);
  }
  return stat(
    "Quality",
    [percent(quality.measured_bp), quality.passed ? badge("Passed", "good") : badge("Missed", "bad")],
    grounds,
    note(`${quality.conclusive ? "Conclusive" : "Not conclusive"}; ${aim}`),
  );
}

function budget({ budget, spent, estimated, reserved, ended_at }) {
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
    micros(estimated) > 0n && note(`${usd(estimated)} of what was spent is an estimate`),
  );
}
