import { h } from "../dom.js";
import { interval, micros, percent, sentence, target, usd, words } from "../format.js";
import { badge, note, notYet, table } from "../widgets.js";

export function offers(auditions, targetBp, ended) {
  if (!auditions.length) return notYet(ended ? "No offer was considered." : "Finding providers…");
  const chosen = auditions.find((offer) => offer.chosen);
  const name = (offer) => [
    h("b", offer.provider),
    offer.chosen && badge("Winner", "good"),
    note(offer.chosen ? sentence(offer.chosen) : loss(offer, chosen, targetBp, ended)),
  ];
  const columns = [
    ["Provider", name, "lead"],
    ["Audition", measured, "number"],
    ["Whole job", (offer) => (offer.projected_cost ? usd(offer.projected_cost) : "—"), "number"],
  ];
  return table(columns, auditions);
}

function measured(offer) {
  if (!offer.n) return "—";
  return [percent(offer.measured_bp), note(`${interval(offer)}, n = ${offer.n}`)];
}

function loss(offer, chosen, targetBp, ended) {
  if (offer.rejected === "below_target") return `Measured below the ${target(targetBp)} target.`;
  if (offer.rejected) return `${words(offer.rejected)}.`;
  if (!chosen) return ended ? "The mission ended before a choice." : "Auditioning…";
  const chance = `A ${Math.floor(offer.chance_bp / 100)}% chance of reaching the target`;
  const extra = micros(offer.projected_cost) - micros(chosen.projected_cost);
  const against = [
    extra > 0n && `${usd(extra)} dearer`,
    offer.measured_bp < chosen.measured_bp && "less accurate",
    extra <= 0n && offer.projected_seconds > chosen.projected_seconds && "slower",
  ].filter(Boolean);
  return against.length ? `${chance}; ${against.join(" and ")}.` : `${chance}.`;
}
