/** How a node, a line and a label look. */

import type { CSSProperties } from "react";
import { gettext } from "../i18n";
import type { Node, NodeType, Transition } from "../model/graph";
import { child, get } from "../model/xml";
import { iconOf, sayDuration, summaryOf, typeName } from "./captions";
import type { Line, Shape } from "./drawing";
import type { Point } from "./geometry";
import { Icon } from "./Icon";
import type { Mark } from "./marks";

export function Tile({ type, action }: { type: NodeType | undefined; action?: string }) {
  return (
    <span className="sd-tile" data-type={type}>
      <Icon name={iconOf(type, action)} />
    </span>
  );
}

export function describeNode(node: Node, mark?: Mark): string {
  return [node.title, node.type && typeName(node.type), mark?.caption ?? summaryOf(node), mark?.note]
    .filter(Boolean)
    .join(", ");
}

export function describeTransition({ element, from, to }: Transition): string {
  const ends = { from: from?.title ?? get(element, "From"), to: to?.title ?? get(element, "To") };
  return [get(element, "Label"), gettext("from %(from)s to %(to)s", ends)].filter(Boolean).join(", ");
}

export function Face({ shape: { node, box }, mark }: { shape: Shape; mark?: Mark }) {
  const summary = mark?.caption ?? summaryOf(node);
  const deadline = get(child(node.element, "Sla"), "Duration");
  const { width, height } = box;
  const hexagon = `0,${height / 2} 16,0 ${width - 16},0 ${width},${height / 2} ${width - 16},${height} 16,${height}`;
  return (
    <div
      className="sd-face"
      data-type={node.type}
      data-tone={mark?.heat === undefined ? mark?.tone : "heat"}
      style={{ "--heat": mark?.heat } as CSSProperties}
      title={[node.title, summary, get(node.element, "Description"), mark?.note].filter(Boolean).join("\n")}
    >
      {node.type === "Decision" && (
        <svg className="sd-outline" aria-hidden="true">
          <polygon points={hexagon} />
        </svg>
      )}
      <Tile type={node.type} action={get(node.element, "ActionType")} />
      <span className="sd-words">
        <span className="sd-title">{node.title}</span>
        {summary && summary !== node.title && <span className="sd-summary">{summary}</span>}
        {deadline && (
          <span className="sd-summary sd-deadline">
            <Icon name="Delay" />
            {sayDuration(deadline)}
          </span>
        )}
      </span>
      {mark?.badge && <span className="sd-badge">{mark.badge}</span>}
    </div>
  );
}

function towards(from: Point, to: Point, length: number): Point {
  const share = length / (Math.hypot(to.x - from.x, to.y - from.y) || 1);
  return { x: from.x + (to.x - from.x) * share, y: from.y + (to.y - from.y) * share };
}

/** With rounded corners. It starts under its node, whose outline may lie inside its box, and stops at the arrowhead. */
export function pathOf(points: readonly Point[]): string {
  const at = ({ x, y }: Point) => `${x} ${y}`;
  return points
    .map((point, index) => {
      const [before, after] = [points[index - 1], points[index + 1]];
      if (!before) return `M${at(towards(point, after ?? point, -16))}`;
      if (!after) return `L${at(towards(point, before, 6))}`;
      const radius = Math.min(10, ...[before, after].map(({ x, y }) => Math.hypot(x - point.x, y - point.y) / 2));
      return `L${at(towards(point, before, radius))}Q${at(point)} ${at(towards(point, after, radius))}`;
    })
    .join("");
}

export function Stroke({ points }: { points: readonly Point[] }) {
  const [before, tip] = points.slice(-2);
  if (!before || !tip) return null;
  const angle = (Math.atan2(tip.y - before.y, tip.x - before.x) * 180) / Math.PI;
  return (
    <>
      <path className="sd-stroke" d={pathOf(points)} />
      <path className="sd-arrow" d="M-1 0l-8 -4.5v9z" transform={`translate(${tip.x} ${tip.y}) rotate(${angle})`} />
    </>
  );
}

export function Label({ line: { caption, route }, mark }: { line: Line; mark?: Mark }) {
  if (!caption) return null;
  return (
    <span
      className="sd-label"
      data-verdict={caption.verdict}
      data-tone={mark?.tone}
      style={{ left: `${route.label.x}px`, top: `${route.label.y}px` }}
      title={[caption.text, caption.guard, mark?.note].filter(Boolean).join("\n")}
    >
      {caption.text && <span>{caption.text}</span>}
      {caption.guard && <code>{caption.guard}</code>}
      {mark?.badge && <span className="sd-badge">{mark.badge}</span>}
    </span>
  );
}

/** Lines may merge, so those that stand out are drawn last. */
export function stacked(lines: Iterable<Line>, standsOut: (id: number) => boolean): Line[] {
  return [...lines].sort((a, b) => Number(standsOut(a.transition.id)) - Number(standsOut(b.transition.id)));
}
