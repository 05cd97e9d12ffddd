import { useMemo, useState } from "react";
import { ChangeList } from "../changes/ChangeList";
import { showTogether } from "../changes/diff";
import { useDesigner, useEditor } from "../editor/context";
import type { Document, View } from "../editor/editor";
import { gettext } from "../i18n";
import { tryParse, XmlError } from "../model/parse";
import { write, type Element } from "../model/xml";
import { Button, Findings, keepFocus, Problem } from "../ui/controls";
import { fit, losses, type Proposal } from "./proposal";

interface Props {
  proposal: Proposal;
  /** The canvas when the question was sent. */
  asked: Document;
}

function Apply({ proposal, asked, proposed }: Props & { proposed: Element }) {
  const { editor, notify } = useDesigner();
  const [preview, setPreview] = useState<View>();
  const [made, setMade] = useState<Document>();
  const document = useEditor((state) => (state.shelved ?? state).document);
  const past = useEditor((state) => (state.shelved ?? state).past);
  const elsewhere = useEditor(({ view }) => !!view && view !== preview);
  const applied = !!made && (made === document || past.some((step) => step.document === made));
  const fitting = useMemo(
    () => (applied ? undefined : fit(asked.root, document.root, proposed)),
    [applied, asked, document, proposed],
  );
  if (!fitting) return <p className="sd-applied">{gettext("Applied. Undo takes it back.")}</p>;

  const { state, root } = fitting;

  function show() {
    editor.closeView();
    const view = { title: gettext("The assistant's proposal"), of: document };
    setPreview(view);
    showTogether(editor, proposal.diff, asked.root, root, view);
  }
  function apply() {
    keepFocus();
    editor.closeView();
    if (!editor.replace(gettext("Apply the assistant's change"), write(root), "keep")) return;
    setMade(editor.state.document);
    notify(gettext("Applied to the canvas. Nothing is saved yet."), "good");
  }
  return (
    <>
      {state !== "same" && (
        <p className="sd-note" role="status">
          {state === "merges"
            ? gettext("You have edited the canvas since you asked. Your edits will be kept.")
            : gettext("You have since edited what this changes. Applying it drops all your edits since you asked.")}
        </p>
      )}
      {elsewhere && <p className="sd-quiet">{gettext("Go back to the working copy to apply it.")}</p>}
      <div className="sd-inline">
        <Button look={state === "clashes" ? "danger" : "primary"} disabled={elsewhere} onClick={apply}>
          {state === "clashes" ? gettext("Apply and drop my edits") : gettext("Apply")}
        </Button>
        <Button icon="eye" disabled={elsewhere} onClick={show}>
          {gettext("Preview")}
        </Button>
      </div>
    </>
  );
}

export function ApplyCard({ proposal, asked }: Props) {
  const proposed = useMemo(() => tryParse(proposal.xml), [proposal]);
  if (proposed instanceof XmlError) return <Problem>{proposed.message}</Problem>;
  const notes = [
    ...losses(asked.root, proposed, proposal).map((message) => ({ level: "error", message })),
    ...proposal.warnings.map((message) => ({ level: "warning", message })),
  ];
  return (
    <div className="sd-proposal sd-stack" role="group" aria-label={gettext("Proposed change")}>
      <h3>{gettext("Proposed change")}</h3>
      {proposal.compared_with !== "canvas" && (
        <p className="sd-quiet">
          {proposal.compared_with === "live"
            ? gettext("The canvas had errors, so this is compared with the live version.")
            : gettext("The canvas was not a whole workflow yet, so all of this is listed as new.")}
        </p>
      )}
      <Findings findings={notes} />
      <ChangeList changes={proposal.diff.changes} />
      <Apply {...{ proposal, asked, proposed }} />
    </div>
  );
}
