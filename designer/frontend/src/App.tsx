import { ReactFlowProvider } from "@xyflow/react";
import { useCallback, useEffect, useMemo, useState } from "react";
import { flushSync } from "react-dom";
import { Canvas } from "./canvas/Canvas";
import { ConflictDialog } from "./dialogs/ConflictDialog";
import { KeysDialog } from "./dialogs/KeysDialog";
import { PublishDialog } from "./dialogs/PublishDialog";
import { XmlDialog } from "./dialogs/XmlDialog";
import { DesignerContext, useAnswer, type Designer } from "./editor/context";
import type { Finding } from "./editor/editor";
import { useSaving } from "./editor/saving";
import type { Pickers } from "./editor/server";
import { useShortcuts } from "./editor/shortcuts";
import { Notices, ViewBanner } from "./Notices";
import { Side } from "./panels/Side";
import { Toolbar, type DialogName } from "./Toolbar";

const NOTHING: Pickers = { roles: [], calendars: [], connections: [], tables: [] };

export function App(given: Pick<Designer, "editor" | "server" | "language" | "definition">) {
  const { editor, server, language } = given;
  const [definition, setDefinition] = useState(given.definition);
  const [dialog, setDialog] = useState<DialogName | undefined>(
    editor.state.document.broken && !server.urls.preview ? "xml" : undefined,
  );
  const [opened, setOpened] = useState([server.urls.preview ? "request" : "properties"]);
  const [toast, setToast] = useState<{ message: string; tone?: string }>();
  const askPickers = useCallback(() => server.get<Pickers>(`${server.urls.designer}/pickers`), [server]);
  const pickers = useAnswer(definition.rights.includes("change") ? askPickers : undefined).value ?? NOTHING;
  const openPanel = useCallback((id: string) => setOpened((ids) => [...ids.filter((each) => each !== id), id]), []);
  const notify = useCallback((message: string, tone?: string) => setToast({ message, tone }), []);
  const [example, setExample] = useState<Designer["example"]>();
  const showExample = useCallback(
    (finding?: Finding) => {
      setExample((last) => finding && { finding, turn: (last?.turn ?? 0) + 1 });
      openPanel("simulator");
    },
    [openPanel],
  );
  const designer = useMemo(
    () => ({ editor, server, language, pickers, definition, notify, openPanel, example, showExample }),
    [editor, server, language, pickers, definition, notify, openPanel, example, showExample],
  );
  const saving = useSaving(designer, setDefinition);
  useShortcuts(editor, () => saving.save());

  useEffect(() => {
    const timer = setTimeout(() => setToast(undefined), toast?.tone === "bad" ? 12_000 : 4000);
    return () => clearTimeout(timer);
  }, [toast]);

  const rename = useCallback(() => {
    flushSync(() => openPanel("properties"));
    const label = document.querySelector<HTMLInputElement>('.sd-row[data-name="Label"] input');
    label?.focus();
    label?.select();
  }, [openPanel]);

  if (saving.theirs && dialog === "publish") setDialog(undefined);
  const close = () => setDialog(undefined);
  return (
    <DesignerContext value={designer}>
      <Toolbar saving={saving} open={setDialog} />
      <ViewBanner saving={saving} />
      <div className="sd-work">
        <ReactFlowProvider>
          <Canvas rename={rename}>
            <Notices openXml={() => setDialog("xml")} />
            <div className="sd-toast" role="status" data-tone={toast?.tone}>
              {toast?.message}
            </div>
          </Canvas>
        </ReactFlowProvider>
        <Side opened={opened} />
      </div>
      {dialog === "xml" && <XmlDialog onClose={close} />}
      {dialog === "keys" && <KeysDialog onClose={close} />}
      {dialog === "publish" && <PublishDialog saving={saving} onClose={close} />}
      {saving.theirs && <ConflictDialog saving={saving} theirs={saving.theirs} />}
    </DesignerContext>
  );
}
