/** What the pointer can do on the canvas besides what React Flow does (pan, zoom, select, move, resize). */

import type { ReactFlowInstance } from "@xyflow/react";
import { createContext, type PointerEvent } from "react";
import type { Line, Shape } from "../drawing/drawing";
import { centre, overlap, SIDES, snap, touches, type Box, type Point, type Side } from "../drawing/geometry";
import { add, connect, fits, type Where } from "../editor/commands";
import type { Editor } from "../editor/editor";
import { gettext } from "../i18n";
import { canConnect, editTransition, isFull, type Kind } from "../model/edits";
import type { Element } from "../model/xml";
import { track } from "../ui/track";
import type { MenuAt } from "./Palette";

/** A transition being drawn. */
export interface Wire {
  readonly from: Point;
  readonly to: Point;
}

export interface Stage {
  readonly editor: Editor;
  readonly flow: Pick<ReactFlowInstance, "screenToFlowPosition" | "getViewport" | "setViewport">;
  readonly frame: () => DOMRect;
  readonly setWire: (wire?: Wire) => void;
  /** Highlights the node or transition that a drop would land on. */
  readonly setTarget: (id?: number) => void;
  readonly setMenu: (menu: MenuAt) => void;
  /** Puts the cursor in the selection's Label. */
  readonly rename: () => void;
}

const dot = (point: Point): Box => ({ ...point, width: 0, height: 0 });

export function portOf(box: Box, side: Side): Point {
  const { x, y } = centre(box);
  return {
    Right: { x: box.x + box.width, y },
    Bottom: { x, y: box.y + box.height },
    Left: { x: box.x, y },
    Top: { x, y: box.y },
  }[side];
}

export class Gestures {
  constructor(readonly stage: Stage) {}

  middle(): Point {
    return this.onCanvas(centre(this.stage.frame()));
  }

  add(kind: Kind, where: Where): void {
    add(this.stage.editor, kind, where);
    this.stage.rename();
  }

  offer(where: Where, button: globalThis.Element): void {
    const { right, top } = button.getBoundingClientRect();
    this.stage.setMenu({ at: { x: right + 8, y: top }, where });
  }

  /** Where a kind of node would go if it were dropped at a point of the window. */
  dropAt(screen: Point, kind: Kind): Where | undefined {
    if (!overlap(this.stage.frame(), dot(screen))) return undefined;
    const point = this.onCanvas(screen);
    const node = this.shapeAt(point)?.node;
    const line = [...this.stage.editor.state.drawing.lines.values()].find(({ route }) =>
      touches(route.points, dot(point), 14),
    );
    const where = node && !isFull(node) ? { after: node.id } : line && { into: line.transition.id };
    return where && fits(kind, where) ? where : { point };
  }

  aim(where: Where | undefined): void {
    this.stage.setTarget(where && ("into" in where ? where.into : "after" in where ? where.after : undefined));
  }

  /** Dropped on a node, it connects the two. Dropped on the empty canvas, it offers a new node there. */
  drawFrom(event: PointerEvent, { node, box }: Shape, side: Side): void {
    const { editor, setMenu } = this.stage;
    this.pull(
      event,
      (pointer) => ({ from: portOf(box, side), to: pointer }),
      (shape, end) => canConnect(node, shape.node) && (shape.node.id !== node.id || (!!end && end !== side)),
      (shape, end) => connect(editor, node.id, shape.node.id, end ? { FromSide: side, ToSide: end } : {}),
      (at) => setMenu({ at, where: { after: node.id, point: this.onCanvas(at) } }),
    );
  }

  dragEnd(event: PointerEvent, { transition, route }: Line, end: "From" | "To"): void {
    const { from, to } = transition;
    const fixed = route.points.at(end === "From" ? -1 : 0);
    if (!from || !to || !fixed) return;
    this.pull(
      event,
      (pointer) => (end === "From" ? { from: pointer, to: fixed } : { from: fixed, to: pointer }),
      ({ node }) => (end === "From" ? canConnect(node, to) : canConnect(from, node)),
      ({ node }, side) => {
        const values = { LabelX: null, LabelY: null, [end]: node.key, [`${end}Side`]: side ?? null };
        this.stage.editor.edit(gettext("Reconnect transition"), (root) => editTransition(root, transition.id, values));
      },
    );
  }

  dragLabel(event: PointerEvent, { transition, route }: Line): void {
    const { editor } = this.stage;
    const start = this.onCanvas({ x: event.clientX, y: event.clientY });
    const movedTo = (screen: Point) => (root: Element) => {
      const { x, y } = this.onCanvas(screen);
      return editTransition(root, transition.id, {
        LabelX: snap(route.label.x + x - start.x),
        LabelY: snap(route.label.y + y - start.y),
      });
    };
    if (!editor.editable) return;
    track(event, {
      move: (point) => editor.preview(movedTo(point)(editor.root)),
      drop: (point) => editor.edit(gettext("Move label"), movedTo(point)),
      end: () => editor.preview(),
    });
  }

  private onCanvas(screen: Point): Point {
    return this.stage.flow.screenToFlowPosition(screen, { snapToGrid: false });
  }

  private shapeAt(point: Point): Shape | undefined {
    return [...this.stage.editor.state.drawing.shapes.values()].findLast(({ box }) => overlap(box, dot(point), 10));
  }

  /** Drags a wire. A drop on one of a node's four dots names that side. */
  private pull(
    event: PointerEvent,
    wire: (pointer: Point) => Wire,
    accepts: (shape: Shape, side?: Side) => boolean,
    land: (shape: Shape, side?: Side) => void,
    miss?: (screen: Point) => void,
  ): void {
    const { setWire, setTarget, frame, flow } = this.stage;
    const look = (screen: Point) => {
      const point = this.onCanvas(screen);
      const shape = this.shapeAt(point);
      const side = shape && SIDES.find((each) => overlap(dot(portOf(shape.box, each)), dot(point), 10));
      return {
        point: shape && side ? portOf(shape.box, side) : point,
        shape,
        side,
        good: shape && accepts(shape, side),
      };
    };
    track(event, {
      move(screen) {
        const { left, right, top, bottom } = frame();
        const push = (at: number, least: number, most: number) => (at < least + 24 ? 12 : at > most - 24 ? -12 : 0);
        const [dx, dy, view] = [push(screen.x, left, right), push(screen.y, top, bottom), flow.getViewport()];
        if (dx || dy) void flow.setViewport({ ...view, x: view.x + dx, y: view.y + dy });
        const { point, shape, good } = look(screen);
        setWire(wire(point));
        setTarget(good ? shape?.node.id : undefined);
      },
      drop(screen) {
        const { shape, side, good } = look(screen);
        if (shape && good) land(shape, side);
        else if (!shape && overlap(frame(), dot(screen))) miss?.(screen);
      },
      end() {
        setWire();
        setTarget();
      },
    });
  }
}

export const GesturesContext = createContext<Gestures | null>(null);
