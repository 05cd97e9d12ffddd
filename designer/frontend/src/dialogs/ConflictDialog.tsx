import { useMemo } from "react";
import { useDesigner } from "../editor/context";
import type { Saving } from "../editor/saving";
import type { Definition } from "../editor/server";
import { formatTime, gettext } from "../i18n";
import { merge } from "../model/merge";
import { tryParse, XmlError } from "../model/parse";
import { write } from "../model/xml";
import { Button, Dialog } from "../ui/controls";

/** Someone else has saved first. Whichever way is chosen, both people's work can still be had. */
export function ConflictDialog({ saving, theirs }: { saving: Saving; theirs: Definition }) {
  const { editor } = useDesigner();
  const version = theirs.draft ?? theirs.live;
  const mine = editor.unsaved && !editor.readOnly;
  const merged = useMemo(() => {
    const [{ saved, document }, other] = [editor.state, tryParse(theirs.xml)];
    if (!mine || other instanceof XmlError || saved.broken || document.broken) return undefined;
    return merge(saved.root, document.root, other);
  }, [editor, theirs, mine]);
  const facts = {
    name: version?.author ?? gettext("Someone"),
    number: version?.number ?? 0,
    time: version ? formatTime(version.created_at) : "",
  };

  function look() {
    editor.openView(theirs.xml, { title: gettext("Version %(number)s", facts) });
    saving.dismiss();
  }

  const buttons = (
    <>
      {mine && <Button onClick={look}>{gettext("Look at theirs")}</Button>}
      <Button onClick={() => saving.adopt(gettext("Open their version"), theirs.xml)}>
        {gettext("Go on from theirs")}
      </Button>
      {mine && <Button onClick={() => saving.save(theirs.hash)}>{gettext("Save mine over it")}</Button>}
      {merged && (
        <Button look="primary" onClick={() => saving.adopt(gettext("Combine both"), write(merged))}>
          {gettext("Combine both")}
        </Button>
      )}
    </>
  );
  return (
    <Dialog title={gettext("Someone else has saved")} onClose={saving.dismiss} buttons={buttons}>
      <p>{gettext("%(name)s saved version %(number)s while you had this open (%(time)s).", facts)}</p>
      {mine && (
        <p>
          {merged
            ? gettext("You changed different things. Combine both, look the result over, and save again.")
            : gettext("You changed some of the same things, so the two cannot be combined for you.")}{" "}
          {gettext("Theirs stays in History, and Undo brings yours back.")}
        </p>
      )}
    </Dialog>
  );
}
