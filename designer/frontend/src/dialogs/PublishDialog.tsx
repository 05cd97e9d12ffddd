import { useState } from "react";
import { errorsIn } from "../editor/checking";
import { useDesigner, useEditor } from "../editor/context";
import type { Saving } from "../editor/saving";
import { gettext, ngettext } from "../i18n";
import { FindingList } from "../panels/Problems";
import { Button, Dialog, Problem } from "../ui/controls";

export function PublishDialog({ saving, onClose }: { saving: Saving; onClose: () => void }) {
  const { editor, definition } = useDesigner();
  const errors = useEditor((state) => errorsIn(state.findings).length);
  const [notes, setNotes] = useState("");
  const [problem, setProblem] = useState<string>();
  const buttons = (
    <>
      <Button onClick={onClose}>{gettext("Cancel")}</Button>
      <Button
        look="primary"
        disabled={errors > 0 || saving.busy}
        onClick={() => void saving.publish(notes, setProblem).then((done) => done && onClose())}
      >
        {gettext("Publish")}
      </Button>
    </>
  );
  return (
    <Dialog title={gettext("Publish this workflow")} onClose={onClose} buttons={buttons}>
      <p>
        {errors
          ? ngettext(
              "One error must be put right first. You can save a draft meanwhile.",
              "%(count)s errors must be put right first. You can save a draft meanwhile.",
              errors,
            )
          : definition.live
            ? gettext("New requests will follow this version. Those under way stay on theirs.")
            : gettext(
                "It can be started at once, by those whom the Start node names or who have the start permission.",
              )}
      </p>
      <FindingList onPick={onClose} />
      {!errors && (editor.unsaved || !definition.hash) && (
        <label className="sd-field">
          {gettext("What changed? (optional)")}
          <textarea rows={3} value={notes} onChange={(event) => setNotes(event.target.value)} />
        </label>
      )}
      <Problem>{problem}</Problem>
    </Dialog>
  );
}
