/** What is said on top of the canvas: which version is shown, that the XML is broken, and how to begin. */

import { useDesigner, useEditor } from "./editor/context";
import type { Saving } from "./editor/saving";
import { gettext } from "./i18n";
import { graphOf } from "./model/graph";
import { parse } from "./model/parse";
import { get, set, write } from "./model/xml";
import { Button } from "./ui/controls";

export function ViewBanner({ saving }: { saving: Saving }) {
  const [{ editor, definition }, view] = [useDesigner(), useEditor((state) => state.view)];
  if (!view) return null;
  const { title, hash } = view;
  return (
    <div className="sd-banner" role="status">
      <span className="sd-grow">{gettext("%(title)s, read-only", { title })}</span>
      {hash && hash !== definition.hash && definition.rights.includes("change") && (
        <Button onClick={() => saving.restore(hash)}>{gettext("Restore")}</Button>
      )}
      <Button onClick={() => editor.closeView()}>{gettext("Back to the working copy")}</Button>
    </div>
  );
}

export function Notices({ openXml }: { openXml: () => void }) {
  const { editor, definition } = useDesigner();
  const broken = useEditor(({ document }) => document.broken);
  const bare = useEditor(({ document }) => editor.editable && graphOf(document.root).nodes.length < 2);
  const example = gettext("Start from a simple approval");
  if (broken) {
    return (
      <div className="sd-hint">
        <h2>{gettext("This version cannot be drawn")}</h2>
        <p>{broken}</p>
        <Button look="primary" onClick={openXml}>
          {gettext("Open the XML")}
        </Button>
      </div>
    );
  }
  if (!bare) return null;
  return (
    <div className="sd-hint">
      <h2>{gettext("Draw what happens to a request")}</h2>
      <p>
        {gettext(
          "Press + to add the next step, or drag one from the palette. Under Fields, say what the requester fills in.",
        )}
      </p>
      {!definition.hash && (
        <Button onClick={() => editor.replace(example, withDetails(definition.xml))}>{example}</Button>
      )}
    </div>
  );

  function withDetails(xml: string): string {
    const own = editor.root.attributes.map(({ name }) => [name, get(editor.root, name)] as const);
    return write(set(parse(xml), Object.fromEntries(own)));
  }
}
