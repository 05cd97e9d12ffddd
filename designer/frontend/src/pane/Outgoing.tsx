/** The transitions that leave a node. This is also how they are reached and added without a pointer. */

import { useId, useState } from "react";
import { Icon } from "../drawing/Icon";
import { connect } from "../editor/commands";
import { useDesigner, useEditable, useRoot } from "../editor/context";
import { gettext } from "../i18n";
import { canConnect, canLeave, editTransition, isFull } from "../model/edits";
import { graphOf, type Node, type Transition } from "../model/graph";
import { get, type Element } from "../model/xml";
import { Button } from "../ui/controls";
import { Select } from "./inputs";
import { Category, Row } from "./Row";

const targetOf = ({ to, element }: Transition) => to?.title ?? get(element, "To");
const guardOf = ({ element }: Transition) => get(element, "Expression");

function Branches({ node }: { node: Node }) {
  const [{ editor }, editable] = [useDesigner(), useEditable()];
  const orderOf = ({ element }: Transition) => Number(get(element, "Order")) || 0;
  const branches = node.outgoing.toSorted((a, b) => orderOf(a) - orderOf(b));
  const help = gettext("The first branch whose condition holds is taken. Leave one empty, for when none does.");
  const raise = (at: number, branch: Transition) => (root: Element) =>
    branches
      .toSpliced(at, 1)
      .toSpliced(at - 1, 0, branch)
      .reduce((all, each, order) => editTransition(all, each.id, { Order: order + 1 }), root);
  return branches.map((branch, at) => (
    <div key={branch.id} className="sd-branch">
      <Row
        wide
        spec={{
          name: "Expression",
          caption: gettext("To %(name)s", { name: targetOf(branch) }),
          help,
          kind: "expression",
        }}
        value={guardOf(branch)}
        change={(root, value) => editTransition(root, branch.id, { Expression: value.trim() || null })}
      />
      <span>
        {editable && at > 0 && guardOf(branch) && (
          <Button
            icon="up"
            look="plain"
            title={gettext("Try earlier")}
            onClick={() => editor.edit(gettext("Try earlier"), raise(at, branch))}
          />
        )}
        <Button
          icon="next"
          look="plain"
          title={gettext("Select this transition")}
          onClick={() => editor.show(branch.id)}
        />
      </span>
    </div>
  ));
}

export function Outgoing({ node }: { node: Node }) {
  const [{ editor }, editable, root, id] = [useDesigner(), useEditable(), useRoot(), useId()];
  const [target, setTarget] = useState("");
  if (!canLeave(node) && !node.outgoing.length) return null;
  const options = graphOf(root).nodes.flatMap((each) =>
    canConnect(node, each) ? [{ value: String(each.id), caption: each.title }] : [],
  );
  const caption = gettext("Connect To");
  return (
    <Category title={node.type === "Decision" ? gettext("Branch conditions") : gettext("Outgoing transitions")}>
      {node.type === "Decision" ? (
        <Branches node={node} />
      ) : (
        node.outgoing.map((each) => (
          <button key={each.id} type="button" className="sd-way" onClick={() => editor.show(each.id)}>
            {get(each.element, "Label")} <Icon name="arrow" /> <span>{targetOf(each)}</span>{" "}
            <small>{guardOf(each)}</small>
          </button>
        ))
      )}
      {editable && !isFull(node) && (
        <div
          className="sd-row"
          data-caption={caption}
          data-help={gettext("Adds a transition to a node that is already on the canvas.")}
        >
          <label htmlFor={id}>{caption}</label>
          <div className="sd-pair">
            <Select id={id} value={target} disabled={false} write={setTarget} options={options} />
            <Button
              icon="plus"
              look="plain"
              title={gettext("Add transition")}
              disabled={!target}
              onClick={() => connect(editor, node.id, Number(target))}
            />
          </div>
        </div>
      )}
    </Category>
  );
}
