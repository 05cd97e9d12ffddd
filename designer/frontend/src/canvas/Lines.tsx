/** The transitions. They are routed by `drawing/routing.ts`, so React Flow knows nothing of them. */

import { useViewportStore } from "@xyflow/react";
import { memo } from "react";
import type { Line } from "../drawing/drawing";
import { bounds, overlap, type Box } from "../drawing/geometry";
import { Icon } from "../drawing/Icon";
import type { Mark } from "../drawing/marks";
import { describeTransition, Label, pathOf, stacked, Stroke } from "../drawing/parts";
import { gettext } from "../i18n";
import type { Gestures } from "./gestures";

interface LineProps {
  line: Line;
  mark?: Mark;
  selected: boolean;
  gestures: Gestures;
}

// Every edit makes new lines, most of which look as they did.
const looksAlike = (old: LineProps, now: LineProps) =>
  old.line.route === now.line.route &&
  old.line.transition.element === now.line.transition.element &&
  old.line.transition.from?.element === now.line.transition.from?.element &&
  old.line.transition.to?.element === now.line.transition.to?.element &&
  old.line.caption?.text === now.line.caption?.text &&
  old.line.caption?.verdict === now.line.caption?.verdict &&
  old.mark === now.mark &&
  old.selected === now.selected;

const Path = memo(function Path({ line, mark, selected, gestures }: LineProps) {
  const { editor, rename } = gestures.stage;
  return (
    <g
      className="sd-line nopan"
      data-back={line.back}
      data-tone={selected ? "accent" : mark?.tone}
      role="img"
      aria-label={[describeTransition(line.transition), mark?.note].filter(Boolean).join(", ")}
      onClick={() => editor.select([line.transition.id])}
      onDoubleClick={rename}
    >
      <path className="sd-hit" d={pathOf(line.route.points)} />
      <Stroke points={line.route.points} />
    </g>
  );
}, looksAlike);

const Tag = memo(function Tag({ line, mark, selected, gestures }: LineProps) {
  const { editor, rename } = gestures.stage;
  return (
    <span
      className="sd-tag nopan"
      onPointerDown={(event) => {
        editor.select([line.transition.id]);
        gestures.dragLabel(event, line);
      }}
      onDoubleClick={rename}
    >
      <Label line={line} mark={selected ? { ...mark, tone: "accent" } : mark} />
    </span>
  );
}, looksAlike);

function Handles({ line, gestures }: Pick<LineProps, "line" | "gestures">) {
  const { route, caption, transition } = line;
  const ends = { From: route.points[0], To: route.points.at(-1) };
  return (
    <>
      {(["From", "To"] as const).map((end) => (
        <span
          key={end}
          className="sd-end nopan"
          data-end={end}
          style={{ left: ends[end]?.x, top: ends[end]?.y }}
          onPointerDown={(event) => gestures.dragEnd(event, line, end)}
        />
      ))}
      <button
        type="button"
        className="sd-plus nopan"
        style={{ left: route.label.x + (caption ? caption.size.width / 2 + 18 : 22), top: route.label.y }}
        title={gettext("Insert a step")}
        aria-label={gettext("Insert a step")}
        onClick={(event) => gestures.offer({ into: transition.id }, event.currentTarget)}
      >
        <Icon name="plus" />
      </button>
    </>
  );
}

interface LinesProps {
  lines: ReadonlyMap<number, Line>;
  cull: boolean;
  marks: ReadonlyMap<number, Mark>;
  selection: ReadonlySet<number>;
  target?: number;
  editable: boolean;
  gestures: Gestures;
}

const TILE = 400;

/** What is in sight, rounded outwards to whole tiles so that it seldom changes. */
function useSight(): Box {
  const tiles = useViewportStore(({ transform: [x, y, zoom], width, height }) =>
    [-x, -y, width, height].map((each) => Math.floor(each / zoom / TILE)).join(),
  );
  const [x = 0, y = 0, width = 0, height = 0] = tiles.split(",").map((each) => Number(each) * TILE);
  return { x, y, width: width + 2 * TILE, height: height + 2 * TILE };
}

export function Lines({ lines, cull, marks, selection, target, editable, gestures }: LinesProps) {
  const sight = useSight();
  const shown = [...lines.values()].filter(({ route }) => !cull || overlap(bounds(route.points), sight, TILE / 2));
  const lit = (id: number) => selection.has(id) || id === target;
  const props = (line: Line) => ({
    line,
    mark: marks.get(line.transition.id),
    selected: lit(line.transition.id),
    gestures,
  });
  const chosen = editable && selection.size === 1 ? lines.get([...selection][0] ?? 0) : undefined;
  const standsOut = (id: number) => (marks.get(id)?.tone ?? "faded") !== "faded";
  return (
    <>
      <svg className="sd-lines">
        {stacked(stacked(shown, standsOut), lit).map((line) => (
          <Path key={line.transition.id} {...props(line)} />
        ))}
      </svg>
      {shown.map((line) => line.caption && <Tag key={line.transition.id} {...props(line)} />)}
      {chosen && <Handles line={chosen} gestures={gestures} />}
    </>
  );
}
