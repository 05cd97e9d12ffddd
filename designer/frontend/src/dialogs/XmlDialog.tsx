import { useCallback, useEffect, useMemo, useRef, useState } from "react";
import { useAnswer, useDesigner } from "../editor/context";
import type { Language } from "../editor/server";
import { gettext } from "../i18n";
import { tryParse, XmlError } from "../model/parse";
import { Button, Dialog, Findings, Problem } from "../ui/controls";
import type { mount } from "./xml-editor";

function schemaOf({ elements }: Language) {
  return Object.entries(elements).map(([name, { categories, children }]) => ({
    name,
    top: name === "Workflow",
    children: children.map((each) => each.tag),
    attributes: categories.flatMap(({ rows }) =>
      rows.map((row) => ({
        name: row.name,
        values: row.kind === "boolean" ? ["true", "false"] : row.choices?.map((each) => each.value),
      })),
    ),
  }));
}

function download(name: string, text: string) {
  const href = URL.createObjectURL(new Blob([text], { type: "application/xml" }));
  Object.assign(document.createElement("a"), { href, download: `${name}.xml` }).click();
  URL.revokeObjectURL(href);
}

export function XmlDialog({ onClose }: { onClose: () => void }) {
  const { editor, server, language, definition } = useDesigner();
  const [text, setText] = useState(editor.xml);
  const [failed, setFailed] = useState(false);
  const [reading, setReading] = useState(false);
  const [host, file] = [useRef<HTMLDivElement>(null), useRef<HTMLInputElement>(null)];
  const view = useRef<ReturnType<typeof mount>>(undefined);
  const { readOnly } = editor;
  const checked = useAnswer(
    useCallback(() => server.validate(text), [server, text]),
    350,
  );
  const broken = useMemo(() => tryParse(text) instanceof XmlError, [text]);

  useEffect(() => {
    let wanted = true;
    import("./xml-editor").then(
      ({ mount }) => {
        const options = {
          text: editor.xml,
          label: gettext("XML"),
          readOnly,
          elements: schemaOf(language),
          onChange: setText,
        };
        if (wanted && host.current) view.current = mount(host.current, options);
      },
      () => setFailed(true),
    );
    return () => {
      wanted = false;
      view.current?.destroy();
    };
  }, [editor, language, readOnly, host]);

  function close() {
    if (text === editor.xml || confirm(gettext("Close without loading your changes to the XML?"))) onClose();
  }

  function load() {
    editor.replace(gettext("Load XML"), text);
    onClose();
  }

  const buttons = (
    <>
      <span className="sd-grow">
        {!readOnly && <Button onClick={() => file.current?.click()}>{gettext("Open a file…")}</Button>}
        <Button onClick={() => download(definition.name, text)}>{gettext("Download")}</Button>
      </span>
      <Button onClick={close}>{gettext("Cancel")}</Button>
      {!readOnly && (
        <Button look="primary" disabled={reading} onClick={load}>
          {broken ? gettext("Keep it, though it cannot be drawn") : gettext("Load")}
        </Button>
      )}
    </>
  );
  return (
    <Dialog title={gettext("XML")} onClose={close} buttons={buttons} wide>
      <div className="sd-xml" ref={host} />
      <input
        ref={file}
        type="file"
        accept=".xml,text/xml"
        hidden
        onChange={({ target }) => {
          const chosen = target.files?.[0];
          setReading(!!chosen);
          void chosen
            ?.text()
            .then((read) => view.current?.setText(read))
            .finally(() => setReading(false));
          target.value = "";
        }}
      />
      <Problem>
        {failed ? gettext("The XML editor could not be loaded. Save your work and reload the page.") : checked.error}
      </Problem>
      <Findings
        findings={checked.value ?? []}
        place={({ line }) => gettext("Line %(line)s", { line })}
        onPick={({ line }) => view.current?.goTo(line)}
      />
    </Dialog>
  );
}
