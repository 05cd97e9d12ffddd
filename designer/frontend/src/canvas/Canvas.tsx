import { Background, MiniMap, Panel, ReactFlow, SelectionMode, useReactFlow, ViewportPortal } from "@xyflow/react";
import type { NodeChangeset } from "@xyflow/react";
import { useEffect, useMemo, useRef, useState, type ReactNode } from "react";
import { extent } from "../drawing/drawing";
import { bounds, CELL, centre, clamp, fit, overlap, type Point } from "../drawing/geometry";
import type { Mark } from "../drawing/marks";
import { describeNode, Stroke } from "../drawing/parts";
import { marksFor } from "../editor/checking";
import { besideSelection, selected } from "../editor/commands";
import { useDesigner, useEditable, useEditor } from "../editor/context";
import { gettext } from "../i18n";
import { move } from "../model/edits";
import { graphOf } from "../model/graph";
import { Button } from "../ui/controls";
import { Gestures, GesturesContext, type Wire } from "./gestures";
import { Lines } from "./Lines";
import { align } from "./moving";
import { Menu, Palette, type MenuAt } from "./Palette";
import { Step, type StepNode } from "./Step";

const NODE_TYPES = { step: Step };
const GRID: [number, number] = [CELL, CELL];
const MULTIPLE = ["Shift", "Control", "Meta"];
const MINIMAP = { width: 144, height: 108 };
const LEAST_ZOOM = 0.02;
const LEGIBLE = 0.55;
/** With more, only what is in sight is drawn. */
const MANY_NODES = 60;

function useAllMarks(): ReadonlyMap<number, Mark> {
  // A canvas that has only just been begun is not greeted with errors.
  const findings = useEditor((state) => (state.drawing.shapes.size > 1 ? state.findings : undefined));
  const sources = useEditor((state) => state.marks);
  return useMemo(
    () => new Map([marksFor(findings), ...sources.values()].flatMap((each) => [...each])),
    [findings, sources],
  );
}

/** React Flow draws a node again only when it is given a new object, so the old one is kept while it still holds. */
function useNodes(marks: ReadonlyMap<number, Mark>, target: number | undefined): StepNode[] {
  const [{ shapes }, selection] = [useEditor((state) => state.drawing), useEditor((state) => state.selection)];
  const editable = useEditable();
  const [known] = useState(() => new WeakMap<object, { from: unknown[]; made: StepNode }>());
  return useMemo(
    () =>
      [...shapes].map(([id, shape]) => {
        const { node, box } = shape;
        const [mark, chosen] = [marks.get(id), selection.has(id)];
        const alone = chosen && selection.size === 1;
        const from = [box, mark, chosen, alone, editable, target === id, node.outgoing.length];
        const old = known.get(node.element);
        if (old?.from.every((each, at) => each === from[at])) return old.made;
        const size = { width: box.width, height: box.height };
        const made: StepNode = {
          id: String(id),
          type: "step",
          position: { x: box.x, y: box.y },
          ...size,
          measured: size,
          // Without this, React Flow draws every node once to look for its handles.
          handles: [],
          selected: chosen,
          className: target === id ? "sd-target" : undefined,
          ariaLabel: describeNode(node, mark),
          data: { shape, mark, editable, alone },
        };
        known.set(node.element, { from, made });
        return made;
      }),
    [shapes, marks, selection, editable, target, known],
  );
}

export function Canvas({ rename, children }: { rename: () => void; children: ReactNode }) {
  const { editor } = useDesigner();
  const flow = useReactFlow();
  const frame = useRef<HTMLDivElement>(null);
  const dragged = useRef(false);
  const [wire, setWire] = useState<Wire>();
  const [guides, setGuides] = useState<Wire[]>([]);
  const [target, setTarget] = useState<number>();
  const [menu, setMenu] = useState<MenuAt>();
  const [gestures] = useState(() => {
    const rectangle = () => frame.current?.getBoundingClientRect() ?? new DOMRect();
    return new Gestures({ editor, flow, frame: rectangle, setWire, setTarget, setMenu, rename });
  });
  const [drawing, selection] = [useEditor((state) => state.drawing), useEditor((state) => state.selection)];
  const [reveal, editable, marks] = [useEditor((state) => state.reveal), useEditable(), useAllMarks()];
  const nodes = useNodes(marks, target);

  const ready = flow.viewportInitialized;
  useEffect(() => {
    if (!ready) return;
    const { flow, frame } = gestures.stage;
    const [now, room] = [editor.state.drawing, frame()];
    const parts = reveal.ids.flatMap((id) => now.shapes.get(id)?.box ?? now.lines.get(id)?.route.label ?? []);
    const { x, y, zoom } = flow.getViewport();
    const sight = { x: -x / zoom, y: -y / zoom, width: room.width / zoom, height: room.height / zoom };
    if (reveal.onlyIfLost && [...now.shapes.values()].some(({ box }) => overlap(box, sight, -box.height))) return;
    if (!parts.length) {
      const first = [...now.shapes.values()].find(({ node }) => node.type === "Start")?.box;
      const view = fit(extent(now), room, LEGIBLE, first && centre(first));
      // A new workflow grows downwards from its Start.
      void flow.setViewport(now.shapes.size === 1 && first ? { ...view, y: 48 - first.y } : view);
      return;
    }
    const wanted = bounds(parts);
    const shift = (offset: number, start: number, length: number, most: number) =>
      clamp(offset, 48 - start * zoom, Math.max(48 - start * zoom, most - 96 - (start + length) * zoom));
    void flow.setViewport({
      x: shift(x, wanted.x, wanted.width, room.width),
      y: shift(y, wanted.y, wanted.height, room.height),
      zoom,
    });
  }, [reveal, ready, editor, gestures]);

  function change(changes: NodeChangeset<StepNode>) {
    const picks = changes.getByType("select");
    if (picks.length) {
      const ids = new Set(selected(editor).nodes.map((node) => node.id));
      for (const pick of picks) ids[pick.selected ? "add" : "delete"](Number(pick.id));
      editor.select(ids);
    }
    // A resize moves its node too, but says nothing of dragging; `Step` sees to that.
    const moves = changes.getByType("position").filter((each) => each.dragging !== undefined);
    const places = new Map<number, Point>(
      moves.flatMap(({ id, position }) => (position ? [[Number(id), position]] : [])),
    );
    const [only] = places.size === 1 ? places : [];
    if (!places.size) return;
    const aligned = only && dragged.current ? align(editor.state.drawing, ...only) : undefined;
    if (only && aligned) places.set(only[0], aligned.place);
    if (moves.some((each) => each.dragging)) {
      setGuides(aligned?.guides ?? []);
      editor.preview(move(editor.root, places));
      return;
    }
    const name = only
      ? gettext("Move %(name)s", { name: graphOf(editor.root).node.get(only[0])?.title ?? "" })
      : gettext("Move %(count)s nodes", { count: places.size });
    editor.edit(name, (root) => move(root, places), dragged.current ? undefined : "arrow keys");
  }

  function press(event: KeyboardEvent) {
    const onCanvas = event.target === document.body || frame.current?.contains(event.target as Element);
    if (!onCanvas || event.ctrlKey || event.metaKey || event.altKey) return;
    const where = editable ? besideSelection(editor, { type: "Approval" }) : undefined;
    if (event.key === "F2") rename();
    else if (event.key === "n" && where)
      gestures.offer(where, document.querySelector(".selected, .sd-end") ?? document.body);
    else if (event.key === "+" || event.key === "=") void flow.zoomIn();
    else if (event.key === "-") void flow.zoomOut();
    else if (event.key === "0") showAll();
    else return;
    event.preventDefault();
  }

  useEffect(() => {
    document.addEventListener("keydown", press);
    return () => document.removeEventListener("keydown", press);
  });

  function showAll() {
    void flow.setViewport(fit(extent(editor.state.drawing), gestures.stage.frame(), 0));
  }

  const words = useMemo(
    () => ({
      "node.a11yDescription.default": gettext(
        "Press Enter to select it. Then the arrow keys move it, F2 renames it and N adds the next step.",
      ),
      "node.a11yDescription.ariaLiveMessage": ({ x, y }: Point) => gettext("Moved to %(x)s, %(y)s.", { x, y }),
      "minimap.ariaLabel": gettext("Overview"),
    }),
    [],
  );

  return (
    <GesturesContext value={gestures}>
      {editable && <Palette gestures={gestures} />}
      <main className="sd-canvas" ref={frame} data-wiring={!!wire}>
        <ReactFlow
          aria-label={gettext("Canvas")}
          nodes={nodes}
          nodeTypes={NODE_TYPES}
          onNodesChange={change}
          onNodeDragStart={() => (dragged.current = true)}
          onNodeDragStop={() => {
            dragged.current = false;
            setGuides([]);
            editor.preview();
          }}
          onNodeDoubleClick={rename}
          onPaneClick={() => editor.select([])}
          onMoveStart={(event) => event && setMenu(undefined)}

          onlyRenderVisibleElements={nodes.length > MANY_NODES}
          nodesDraggable={editable}
          nodeDragThreshold={3}
          deleteKeyCode={null}
          multiSelectionKeyCode={MULTIPLE}
          selectionMode={SelectionMode.Partial}
          snapToGrid
          snapGrid={GRID}
          panOnScroll
          zoomOnDoubleClick={false}
          minZoom={LEAST_ZOOM}
          ariaLabelConfig={words}
          attributionPosition="top-right"
        >
          <Background gap={2 * CELL} size={1.5} />
          <ViewportPortal>
            <Lines
              lines={drawing.lines}
              cull={nodes.length > MANY_NODES}
              {...{ marks, selection, target, editable, gestures }}
            />
            <svg className="sd-lines sd-helpers" aria-hidden="true">
              {guides.map(({ from, to }, at) => (
                <line key={at} x1={from.x} y1={from.y} x2={to.x} y2={to.y} />
              ))}
            </svg>
            {wire && (
              <svg className="sd-lines sd-wire" aria-hidden="true">
                <Stroke points={[wire.from, wire.to]} />
              </svg>
            )}
          </ViewportPortal>
          {nodes.length > 3 && <MiniMap pannable zoomable nodeBorderRadius={12} style={MINIMAP} />}
          <Panel position="bottom-left" className="sd-controls">
            <Button icon="minus" look="plain" title={gettext("Zoom out")} onClick={() => void flow.zoomOut()} />
            <Button icon="plus" look="plain" title={gettext("Zoom in")} onClick={() => void flow.zoomIn()} />
            <Button icon="fit" look="plain" title={gettext("Show all")} onClick={showAll} />
          </Panel>
        </ReactFlow>
        {children}
      </main>
      {menu && <Menu {...menu} gestures={gestures} onClose={() => setMenu(undefined)} />}
    </GesturesContext>
  );
}
