// The frame that both charts share: quality upwards, with the target, if any, as a line.

import { fill, h, svg, whenSized } from "../dom.js";
import { target } from "../format.js";

const HEIGHT = 270;
const MARGIN = { top: 28, right: 8, bottom: 42, left: 42 };

/** `draw({left, right, top, bottom, y})` gives the marks. It is called again for each new width. */
export function chart({ description, scores, targetBp, xTitle, draw }) {
  const lowest = Math.min(targetBp ?? 10_000, ...scores.map((score) => score.low_bp));
  const step = lowest > 8000 ? 500 : lowest > 4000 ? 1000 : 2000;
  const floor = Math.max(0, Math.floor((lowest - 100) / step) * step);
  const [top, bottom] = [MARGIN.top, HEIGHT - MARGIN.bottom];
  const y = (bp) => bottom - ((bp - floor) / (10_000 - floor)) * (bottom - top);
  const ticks = Array.from({ length: (10_000 - floor) / step + 1 }, (_, i) => floor + i * step);

  const element = h("div.chart", { role: "img", "aria-label": description });
  return whenSized(element, (width) => {
    const [left, right] = [MARGIN.left, width - MARGIN.right];
    const across = (kind, bp) => svg(`line.${kind}`, { x1: left, x2: right, y1: y(bp), y2: y(bp) });
    const picture = svg(
      "svg",
      { width, height: HEIGHT },
      ticks.map((bp) => [across("grid", bp), label("end", left - 8, y(bp) + 4, target(bp))]),
      targetBp && [
        across("target", targetBp),
        svg("line.target", { x1: right - 23, x2: right, y1: 7, y2: 7 }),
        label("target.end", right - 30, 11, `Target ${target(targetBp)}`),
      ],
      label("middle", (left + right) / 2, HEIGHT - 4, xTitle),
      draw({ left, right, top, bottom, y }),
    );
    fill(element, picture);
  });
}

export const label = (kind, x, y, text) => svg(`text.${kind}`, { x, y }, text);

/** A measured score, and its interval. */
export function mark(kind, x, y, { measured_bp, low_bp, high_bp }, tip) {
  const [low, high] = [y(low_bp), y(high_bp)];
  return svg(
    `g.mark.${kind}`,
    svg("title", tip),
    svg("path", { d: `M${x - 4},${low}h8M${x},${low}V${high}M${x - 4},${high}h8` }),
    svg("circle", { cx: x, cy: y(measured_bp), r: kind === "winner" ? 6.5 : 4.5 }),
  );
}
