import { get, idempotencyKey, post } from "../api.js";
import { fill, h, region } from "../dom.js";
import { micros, sentence, usd } from "../format.js";
import { ask, checkbox, dollarsInput, field } from "../forms.js";
import { keepFresh } from "../live.js";
import { isAdmin, isStaff } from "../roles.js";
import { action, badge, button, heading, loading, note, stat, table } from "../widgets.js";

export function agentsPage(root, { session, signal }) {
  const columns = [
    ["Agent", (a) => h("b", a.name), "lead"],
    ["State", state],
    ["Monthly grant", (a) => (a.monthly ? usd(a.monthly) : "—"), "number"],
    ["Available", (a) => usd(a.available), "number"],
    ...(isAdmin(session) ? [["Actions", controls, "buttons"]] : []),
  ];
  const content = region(([agents, organisation]) => [
    organisation && totals(agents, organisation),
    h("div.card.flush", table(columns, agents)),
  ]);
  const actions = [button("", "Add funds", fund), button("primary", "New agent", create)];
  const about = "A mission's budget comes out of its agent's grant, and the rest goes back.";
  fill(root, heading("Agents", about, isAdmin(session) && actions), fill(content, loading()));
  const load = () => Promise.all([get("/agents"), isStaff(session) && get("/organisation")]);
  return keepFresh(signal, load, content.show);
}

function totals(agents, organisation) {
  const granted = agents.reduce((sum, agent) => sum + micros(agent.available), 0n);
  return h(
    "div.card.stats",
    stat("Organisation", usd(organisation.available), note("Funded and not yet granted")),
    stat("With agents", usd(granted), note("Granted and not in a mission")),
  );
}

const state = ({ frozen_because }) =>
  frozen_because
    ? [badge("Frozen", "bad"), note(sentence(frozen_because))]
    : badge("Active", "good");

function controls({ name, frozen_because }) {
  const verb = frozen_because ? "Unfreeze" : "Freeze";
  const buttons = [
    button("small", "Grant", () => grant(name)),
    action("small", verb, () => post(`/agents/${name}/${verb.toLowerCase()}`)),
  ];
  for (const each of buttons) each.ariaLabel = `${each.textContent} ${name}`;
  return buttons;
}

function fund() {
  const once = idempotencyKey();
  ask({
    title: "Add funds",
    about: "This raises what the organisation may grant. It moves no money on any rail.",
    content: field("Dollars", dollarsInput("amount")),
    verb: "Add",
    submit: ({ amount }) => post("/organisation/fund", { amount }, once),
  });
}

function grant(name) {
  const once = idempotencyKey();
  ask({
    title: `Grant to ${name}`,
    about: "It comes out of the organisation's funds.",
    content: [
      field("Dollars", dollarsInput("amount")),
      checkbox("Top up to this amount every month", { name: "monthly" }),
    ],
    verb: "Give grant",
    submit: ({ amount, monthly }) =>
      post(`/agents/${name}/grant`, { amount, monthly: Boolean(monthly) }, once),
  });
}

function create() {
  const pattern = "[A-Za-z0-9][\\w.\\-]{0,62}";
  const input = h("input", { name: "name", required: true, pattern });
  ask({
    title: "New agent",
    about: "It starts with no grant. Give it a key with procuregraph keys create.",
    content: field("Name", input, "Letters, digits, dots, dashes and underscores."),
    verb: "Create",
    submit: (agent) => post("/agents", agent),
  });
}
