/** A request's progress, on the version that it runs. */

import { useCallback, useEffect, useRef, useState } from "react";
import { statusName } from "../drawing/captions";
import { selected } from "../editor/commands";
import { useDesigner, useEditor } from "../editor/context";
import type { View } from "../editor/editor";
import { gettext } from "../i18n";
import { write } from "../model/xml";
import { Button, Problem } from "../ui/controls";
import { documentOf, follow, marksOf, type Picture } from "../viewer/picture";
import { Visit } from "../viewer/Visit";
import { Frame } from "./Frame";

export function Request() {
  const { editor, server, definition } = useDesigner();
  const [picture, setPicture] = useState<Picture>();
  const [problem, setProblem] = useState<string>();
  const own = useRef<View & { version?: number }>(undefined);
  const showing = useEditor(({ view }) => !!view && view === own.current);
  const chosen = useEditor(() => selected(editor).nodes[0]?.key);

  const show = useCallback(
    (now: Picture) => {
      if (editor.state.view !== own.current || own.current?.version !== now.version) {
        own.current = {
          title: gettext("A request on version %(number)s", { number: now.version ?? 0 }),
          version: now.version,
        };
        editor.openView(write(documentOf(now)), own.current);
      }
      editor.mark("request", marksOf(now, editor.root));
    },
    [editor],
  );

  useEffect(() => {
    function receive(now: Picture) {
      if (now.definition !== definition.id) {
        setProblem(gettext("That request belongs to another workflow."));
        return;
      }
      if (!own.current || editor.state.view === own.current) show(now);
      setPicture(now);
      setProblem(undefined);
    }
    return follow(server.urls.preview ?? "", receive, setProblem);
  }, [server, editor, definition.id, show]);

  const listed = picture?.nodes.filter((node) => (chosen ? node.key === chosen : picture.open?.includes(node.key)));
  return (
    <Frame
      title={[gettext("Request"), picture?.flow_status || statusName(picture?.status)].filter(Boolean).join(" · ")}
    >
      <Problem>{problem}</Problem>
      {picture && !showing && <Button onClick={() => show(picture)}>{gettext("Show it on the canvas")}</Button>}
      {picture && showing && (
        <>
          {listed?.map((node) => (
            <div key={node.key} className="sd-box">
              <Visit picture={picture} node={node} root={editor.root} />
            </div>
          ))}
          <p className="sd-none">{gettext("Choose a step to see the values there.")}</p>
        </>
      )}
    </Frame>
  );
}
