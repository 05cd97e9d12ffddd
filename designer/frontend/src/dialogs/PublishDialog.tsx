import { useState } from "react";
import { Backtest } from "../changes/Backtest";
import { ChangeList } from "../changes/ChangeList";
import { useDiff } from "../changes/Changes";
import { errorsIn } from "../editor/checking";
import { useDesigner, useEditor } from "../editor/context";
import type { Saving } from "../editor/saving";
import type { Version } from "../editor/server";
import { gettext, ngettext } from "../i18n";
import { FindingList } from "../panels/Problems";
import { Button, Dialog, Problem, Section } from "../ui/controls";

function Review({ live }: { live: Version }) {
  const xml = useEditor((state) => state.document.xml);
  const { value: diff, error } = useDiff(xml, live);
  return (
    <>
      <Section title={gettext("Changes since version %(number)s", { number: live.number })}>
        <Problem>{error}</Problem>
        {diff ? <ChangeList changes={diff.changes} /> : !error && <progress aria-label={gettext("Comparing")} />}
      </Section>
      <Backtest xml={xml} />
    </>
  );
}

export function PublishDialog({ saving, onClose }: { saving: Saving; onClose: () => void }) {
  const { editor, definition } = useDesigner();
  const errors = useEditor((state) => errorsIn(state.findings).length);
  const [notes, setNotes] = useState("");
  const [problem, setProblem] = useState<string>();
  const buttons = (
    <>
      <Problem>{problem}</Problem>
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
          <textarea rows={2} value={notes} onChange={(event) => setNotes(event.target.value)} />
        </label>
      )}
      {!errors && definition.live && <Review live={definition.live} />}
    </Dialog>
  );
}
