/** The property pane: a chip that names the selection, its rows, and a footer that explains the focused one. */

import { useEffect, useRef, useState } from "react";
import { typeName } from "../drawing/captions";
import { describeTransition, Tile } from "../drawing/parts";
import { deleteSelection, deletionName, selected } from "../editor/commands";
import { useDesigner, useEditable, useEditor, useRoot } from "../editor/context";
import { gettext, ngettext } from "../i18n";
import { editTransition, LINE_LAYOUT } from "../model/edits";
import type { Node, Transition } from "../model/graph";
import { get, type Element } from "../model/xml";
import { Button, Findings } from "../ui/controls";
import { Children, inCategories, List, useCategories } from "./ElementRows";
import { Outgoing } from "./Outgoing";
import { placeIn, placeOf } from "./places";
import { Category, NodeContext } from "./Row";

function WorkflowRows({ root }: { root: Element }) {
  const place = placeOf(root);
  return (
    <>
      {inCategories(useCategories(place))}
      <List parent={placeIn(place, "Fields")} tag="Field" />
      <List parent={placeIn(place, "Policies")} tag="Policy" />
      <List parent={placeIn(place, "Scenarios")} tag="Scenario" />
    </>
  );
}

function NodeRows({ node }: { node: Node }) {
  const place = placeOf(node.element);
  const categories = inCategories(useCategories(place));
  // Few steps have a page of the host's, so that row waits until after those that every step needs.
  const last = node.type === "Approval" || node.type === "Standard" ? 1 : categories.length;
  return (
    <>
      {categories.slice(0, last)}
      <Children place={place} />
      {categories.slice(last)}
      <Outgoing node={node} />
    </>
  );
}

function TransitionRows({ transition: { id, element } }: { transition: Transition }) {
  const [{ editor }, editable, place] = [useDesigner(), useEditable(), placeOf(element)];
  const name = gettext("Route automatically");
  return (
    <>
      {inCategories(useCategories(place))}
      {editable && Object.keys(LINE_LAYOUT).some((each) => get(element, each)) && (
        <Button
          icon="tidy"
          look="link"
          onClick={() => editor.edit(name, (root) => editTransition(root, id, LINE_LAYOUT))}
        >
          {name}
        </Button>
      )}
      <Children place={place} />
    </>
  );
}

function Several({ nodes }: { nodes: Node[] }) {
  const { editor } = useDesigner();
  return (
    <Category title={gettext("Selection")}>
      {nodes.slice(0, 100).map((node) => (
        <button key={node.id} type="button" className="sd-way" onClick={() => editor.show(node.id)}>
          <Tile type={node.type} action={get(node.element, "ActionType")} /> {node.title}
        </button>
      ))}
    </Category>
  );
}

export function Properties() {
  const [{ editor, definition, showExample }, root, editable] = [useDesigner(), useRoot(), useEditable()];
  const key = useEditor(({ selection, document }) => [document.root.id, ...selection].join());
  const findings = useEditor((state) => state.findings) ?? [];
  const box = useRef<HTMLDivElement>(null);
  const [help, setHelp] = useState<DOMStringMap>();
  const explain = (row?: HTMLElement | null) => setHelp(row ? Object.assign({}, row.dataset) : undefined);
  useEffect(() => {
    explain(box.current?.querySelector<HTMLElement>("[data-help]"));
    box.current?.scrollTo(0, 0);
  }, [key]);

  const { nodes, transitions } = selected(editor);
  const [node, transition] = [nodes.length === 1 ? nodes[0] : undefined, nodes.length ? undefined : transitions[0]];
  let [chip, title, rows] = [gettext("Workflow"), get(root, "Label") || definition.name, <WorkflowRows root={root} />];
  if (node)
    [chip, title, rows] = [node.type ? typeName(node.type) : gettext("Node"), node.title, <NodeRows node={node} />];
  else if (transition)
    [chip, title, rows] = [
      gettext("Transition"),
      describeTransition(transition),
      <TransitionRows transition={transition} />,
    ];
  else if (nodes.length)
    [chip, title, rows] = [ngettext("%(count)s node", "%(count)s nodes", nodes.length), "", <Several nodes={nodes} />];
  const anything = nodes.length + transitions.length > 0;

  return (
    <>
      <header className="sd-side-head">
        <span className="sd-chip">{chip}</span>
        <h2>{title || gettext("Selection")}</h2>
        {anything && (
          <Button icon="sliders" look="plain" title={gettext("Workflow settings")} onClick={() => editor.select([])} />
        )}
      </header>
      <div
        ref={box}
        className="sd-side-body"
        tabIndex={editable ? undefined : 0}
        onFocus={(event) => {
          const row = event.target.closest<HTMLElement>("[data-help]");
          if (row) explain(row);
        }}
        onBlur={() => editor.endRun()}
        onKeyDown={({ key, target }) => {
          // Naming a node ends on the canvas again, ready for the next one.
          if (key === "Enter" && (target as HTMLElement).closest('[data-name="Label"]')) {
            document.querySelector<HTMLElement>(".react-flow__node.selected")?.focus();
          }
        }}
      >
        <div className="sd-box" key={key}>
          <NodeContext value={node}>{rows}</NodeContext>
        </div>
        {editable && anything && (
          <Button icon="trash" look="danger" onClick={() => deleteSelection(editor)}>
            {deletionName(editor)}
          </Button>
        )}
      </div>
      {nodes.length < 2 && (
        <Findings
          findings={findings.filter(({ about }) => about === (node ?? transition)?.id)}
          onExample={showExample}
        />
      )}
      <footer className="sd-help" aria-live="polite">
        <strong>{help?.caption}</strong> {help?.help}
      </footer>
    </>
  );
}
