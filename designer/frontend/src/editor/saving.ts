import { useRef, useState } from "react";
import { messageOf, Refusal } from "../http";
import { gettext } from "../i18n";
import type { Designer } from "./context";
import type { Definition } from "./server";

export type Saving = ReturnType<typeof useSaving>;

/** Save, publish and restore. Each says whether it worked; when someone else has saved first, `theirs` is their work. */
export function useSaving({ editor, server, definition, notify }: Designer, setDefinition: (now: Definition) => void) {
  const [theirs, setTheirs] = useState<Definition>();
  const [busy, setBusy] = useState(false);
  const sending = useRef(false);

  async function send(route: string, body: object, then: (saved: Definition) => string, fail = notify) {
    if (sending.current) return false;
    setBusy((sending.current = true));
    try {
      const url = `${server.urls.definition}/${route}`;
      const saved = await server
        .post<Definition>(url, { base_hash: definition.hash, ...body })
        .catch(async (error: unknown) => {
          if (!(error instanceof Refusal) || error.code !== "stale") throw error;
          setTheirs(await server.get<Definition>(server.urls.definition));
        });
      if (!saved) return false;
      setDefinition(saved);
      setTheirs(undefined);
      notify(then(saved), "good");
      return true;
    } catch (error) {
      fail(messageOf(error), "bad");
      return false;
    } finally {
      setBusy((sending.current = false));
    }
  }

  const numberOf = (saved: Definition) => ({ number: (saved.draft ?? saved.live)?.number ?? 0 });

  return {
    busy,
    theirs,
    dismiss: () => setTheirs(undefined),

    save(base = definition.hash) {
      const { xml, readOnly } = editor;
      if (readOnly) return;
      void send("save", { xml, base_hash: base }, (saved) => {
        editor.setSaved(xml);
        return saved.hash === definition.hash
          ? gettext("There was nothing new to save.")
          : gettext("Saved as draft %(number)s.", numberOf(saved));
      });
    },

    publish(notes: string, fail: (message: string) => void) {
      const { xml, readOnly } = editor;
      const done = (saved: Definition) => {
        editor.setSaved(xml);
        return gettext("Version %(number)s is live.", numberOf(saved));
      };
      return readOnly ? send("publish", {}, done, fail) : send("save", { xml, notes, publish: true }, done, fail);
    },

    restore(hash: string) {
      if (editor.unsaved && !confirm(gettext("Restore this version and drop your unsaved changes?"))) return;
      void send(`versions/${hash}/restore`, {}, (saved) => {
        editor.reset(saved.xml);
        return gettext("Restored as version %(number)s.", numberOf(saved));
      });
    },

    /** Goes on from the other person's version, with this XML on the canvas. */
    adopt(name: string, xml: string) {
      if (!theirs) return;
      editor.closeView();
      if (editor.replace(name, xml)) editor.setSaved(theirs.xml);
      else editor.reset(theirs.xml);
      setDefinition(theirs);
      setTheirs(undefined);
    },
  };
}
