import { get } from "../api.js";
import { fill, h, region } from "../dom.js";
import { brief, count, number, percent, usd } from "../format.js";
import { keepFresh } from "../live.js";
import { isStaff } from "../roles.js";
import { badge, empty, heading, loading, note, table } from "../widgets.js";

const UNITS = {
  price_per_item: "a row",
  price_per_call: "a call",
  input_price: "a million tokens in",
  output_price: "a million tokens out",
};

const OFFER = [
  ["Provider", (p) => [h("b", p.provider), note(terms(p))], "lead"],
  ["Price", prices, "number"],
];

const RECORD = [
  ["Auditions", auditions, "number"],
  ["Purchases", (p) => (p.purchases ? `${p.passed} of ${p.purchases} passed` : "—"), "number"],
  ["Measured", measured, "number"],
  ["Paid", (p) => usd(p.paid ?? "0"), "number"],
  ["Trouble", trouble, "spaced"],
];

export function providersPage(root, { session, signal }) {
  const columns = isStaff(session) ? [...OFFER, ...RECORD] : OFFER;
  const advice = "An admin lists providers in a file: procuregraph up --providers providers.toml";
  const caveat =
    "The record covers the latest 1,000 missions, whose tasks differ in difficulty. " +
    "Selection never reads it.";
  const content = region((providers) =>
    providers.length
      ? [h("div.card.flush", table(columns, providers)), isStaff(session) && note(caveat)]
      : empty("providers", "The catalogue is empty", advice),
  );
  fill(
    root,
    heading("Providers", "Who can be hired, and at what price."),
    fill(content, loading()),
  );
  return keepFresh(signal, () => load(session), content.show, 30_000);
}

async function load(session) {
  const lists = await Promise.all([
    get("/providers"),
    isStaff(session) ? get("/track-record") : [],
  ]);
  const merged = new Map();
  for (const part of lists.flat()) {
    merged.set(part.provider, { ...merged.get(part.provider), ...part });
  }
  return [...merged.values()];
}

function terms({ provider, rail, payee, has_trial }) {
  if (!rail) return "No longer in the catalogue";
  const parts = [rail, payee !== provider && brief(payee), has_trial && "free auditions"];
  return parts.filter(Boolean).join(" · ");
}

function prices(offer) {
  const line = ([name, unit]) =>
    offer[name] && h("div", `$${offer[name]} `, h("span.muted.small", unit));
  return offer.rail ? Object.entries(UNITS).map(line) : "—";
}

function auditions({ auditions = 0, unavailable }) {
  return [number(auditions), unavailable > 0 && note(`${unavailable} unfinished`)];
}

function measured({ correct, checked }) {
  if (!checked) return "—";
  return [percent((correct * 10_000) / checked), note(count(checked, "hidden row"))];
}

function trouble({ flagged, cases }) {
  if (!flagged && !cases) return h("span.muted", "None");
  return [
    flagged > 0 && badge(count(flagged, "injection"), "bad"),
    cases > 0 && badge(count(cases, "case"), "warn"),
  ];
}
