// The graph that every mission follows, lit by the steps that this one has taken.

import { fill, h, svg, whenSized } from "../dom.js";
import { count, words } from "../format.js";
import { card } from "../widgets.js";

const STATES = { done: "Done", active: "Running", waiting: "Waiting", idle: "Not reached" };

export function graphView(nodes) {
  const stageOf = (node) => (node.stage === "attack" ? "verification" : node.stage);
  const items = new Map(nodes.map((node) => [node.name, nodeItem(node)]));
  const column = (stage) =>
    h(
      "div.column",
      h("h3", words(stage)),
      h(
        "ul",
        nodes.filter((node) => stageOf(node) === stage).map(({ name }) => items.get(name)),
      ),
    );
  const edges = nodes.flatMap((node) =>
    node.goes_to.map((to) => ({
      from: items.get(node.name),
      to: items.get(to),
      path: svg("path"),
    })),
  );
  const wires = svg(
    "svg.wires",
    { "aria-hidden": "true" },
    edges.map(({ path }) => path),
  );
  const canvas = h("div.graph", wires, [...new Set(nodes.map(stageOf))].map(column));
  const rewire = () => edges.forEach((edge) => edge.path.setAttribute("d", curve(edge)));
  whenSized(canvas, rewire);
  canvas.addEventListener("pointerover", ({ target }) => {
    const item = target.closest(".node");
    for (const { from, path } of edges) path.classList.toggle("pointed", from === item);
  });

  const legend = Object.entries(STATES).map(([state, text]) => h("li", h(`i.${state}`), text));
  const element = card("Graph", h("ul.legend", legend), canvas);
  element.show = (steps, status) => {
    for (const [name, item] of items) {
      const at = steps.find((step) => step.node === name);
      const state = (item.dataset.state = stateOf(at, status));
      fill(item.querySelector(".times"), at?.handled > 1 && `×${at.handled}`);
      fill(item.lastChild, `${STATES[state]}, ${count(at?.handled ?? 0, "step")}`);
    }
    rewire(); // A count can widen its column.
    const reached = (item) => item.dataset.state !== "idle";
    for (const { from, to, path } of edges)
      path.classList.toggle("lit", reached(from) && reached(to));
  };
  return element;
}

function nodeItem({ name, service }) {
  return h(
    "li.node",
    { "data-node": name, title: `${name}, in the ${service} service` },
    h("i"),
    h("span.name", words(name)),
    h("span.times", { "aria-hidden": "true" }),
    h("span.unseen"),
  );
}

function stateOf(steps, status) {
  if (!steps) return "idle";
  if (!steps.pending) return "done";
  return steps.parked || status !== "running" ? "waiting" : "active";
}

function box({ offsetLeft: left, offsetTop: top, offsetWidth, offsetHeight }) {
  const [right, bottom] = [left + offsetWidth, top + offsetHeight];
  return { left, right, top, bottom, middle: (top + bottom) / 2 };
}

/** Edges that skip a stage or go back one would hide the rest, so they show only on pointing. */
function curve({ from, to, path }) {
  const [a, b] = [box(from), box(to)];
  if (from.nextSibling === to) return `M${a.left + 14},${a.bottom}V${b.top}`;
  if (a.left === b.left) {
    const bulge = 8 + Math.abs(b.middle - a.middle) / 12;
    const [x, out] = b.top > a.top ? [a.right, a.right + bulge] : [a.left, a.left - bulge];
    return `M${x},${a.middle}C${out},${a.middle} ${out},${b.middle} ${x},${b.middle}`;
  }
  path.classList.toggle("far", from.closest(".column").nextSibling !== to.closest(".column"));
  const [start, end] = b.left > a.left ? [a.right, b.left] : [a.left, b.right];
  const half = (start + end) / 2;
  return `M${start},${a.middle}C${half},${a.middle} ${half},${b.middle} ${end},${b.middle}`;
}
