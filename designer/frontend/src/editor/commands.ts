/** What the toolbar, the pane, the palette and the keyboard can all ask for. */

import type { Point } from "../drawing/geometry";
import { gettext, ngettext } from "../i18n";
import { copy, paste } from "../model/clipboard";
import * as edits from "../model/edits";
import { graphOf } from "../model/graph";
import type { Element } from "../model/xml";
import type { Editor } from "./editor";

/** Where a new node goes: after a node, into a transition, or by itself. */
export type Where = { after: number; point?: Point } | { into: number } | { point: Point };

export function selected({ root, state }: Editor) {
  const { node, transition } = graphOf(root);
  const ids = [...state.selection];
  return { nodes: ids.flatMap((id) => node.get(id) ?? []), transitions: ids.flatMap((id) => transition.get(id) ?? []) };
}

export function fits({ type }: edits.Kind, where: Where): boolean {
  return "into" in where ? type !== "Start" && type !== "End" : !("after" in where) || type !== "Start";
}

export function add(editor: Editor, kind: edits.Kind, where: Where): void {
  const node = edits.newNode(editor.root, kind);
  const place = (root: Element) => {
    if ("into" in where) return edits.insert(root, where.into, node);
    return "after" in where
      ? edits.addAfter(root, where.after, node, where.point)
      : edits.addAt(root, node, where.point);
  };
  editor.edit(gettext("Add %(name)s", { name: edits.kindName(kind) }), place);
  editor.show(node.id);
}

/** After the selected node if it can lead anywhere else, or into the line that it has. */
export function besideSelection(editor: Editor, kind: edits.Kind): Where | undefined {
  const { nodes, transitions } = selected(editor);
  if (editor.state.selection.size !== 1) return undefined;
  const [node] = nodes;
  const line = transitions[0] ?? node?.outgoing[0];
  const where = node && !edits.isFull(node) ? { after: node.id } : line && { into: line.id };
  return where && fits(kind, where) ? where : undefined;
}

export function connect(editor: Editor, from: number, to: number, values?: Parameters<typeof edits.connect>[3]): void {
  editor.edit(gettext("Add transition"), (root) => edits.connect(root, from, to, values));
  const made = graphOf(editor.root).node.get(from)?.outgoing.at(-1);
  if (made) editor.select([made.id]);
}

export function deletionName(editor: Editor): string {
  const count = selected(editor).nodes.length;
  return count ? ngettext("Delete node", "Delete %(count)s nodes", count) : gettext("Delete transition");
}

export function deleteSelection(editor: Editor): void {
  const { selection } = editor.state;
  if (selection.size) editor.edit(deletionName(editor), (root) => edits.remove(root, selection));
}

export const copySelection = (editor: Editor) =>
  selected(editor).nodes.length ? copy(editor.root, editor.state.selection) : "";

export function pasteText(editor: Editor, name: string, text: string): void {
  const pasted = editor.editable ? paste(editor.root, text) : undefined;
  if (!pasted) return;
  editor.edit(name, () => pasted.root);
  editor.show(...pasted.ids);
}

export function tidy(editor: Editor): void {
  editor.edit(gettext("Tidy up"), edits.tidy);
  editor.show();
}
