/** An action's payload: a row for each part that its type declares, the raw XML, and a preview. */

import { useState } from "react";
import { MessageDialog } from "../dialogs/MessageDialog";
import { useDesigner, useEditable } from "../editor/context";
import type { ActionSpec, PartSpec } from "../editor/server";
import { messageOf } from "../http";
import { gettext } from "../i18n";
import { parse } from "../model/parse";
import { create, get, set, setText, textOf, write, type Element } from "../model/xml";
import { Combo } from "../ui/Combo";
import { Button, Problem } from "../ui/controls";
import { Cards } from "./Cards";
import { placeIn, placeOf, type Place } from "./places";
import { Category, Row } from "./Row";

function PartRows({ part, place }: { part: PartSpec; place: Place }) {
  return (
    <>
      {part.attributes.map((spec) => (
        <Row
          key={spec.name}
          spec={spec}
          value={get(place.element, spec.name)}
          change={(root, value) => place.change(root, (each) => set(each, { [spec.name]: value.trim() }))}
        />
      ))}
      {part.kind !== "none" && (
        <Row
          spec={part.attributes.length ? { ...part, caption: gettext("Value") } : part}
          value={textOf(place.element)}
          change={(root, value) => place.change(root, (each) => setText(each, value.trim()))}
        />
      )}
    </>
  );
}

function Part({ part, payload }: { part: PartSpec; payload: Place }) {
  if (!part.repeats) return <PartRows part={part} place={placeIn(payload, part.name)} />;
  const name = part.caption;
  return (
    <Cards
      parent={payload}
      tag={part.name}
      words={{ title: name, add: gettext("Add %(name)s", { name }), remove: gettext("Remove %(name)s", { name }) }}
      make={() => create(part.name, Object.fromEntries(part.attributes.map((each) => [each.name, ""])))}
      heading={(item) => {
        const [title, detail] = [...part.attributes.map((each) => get(item, each.name)), textOf(item)];
        return [title || name, detail];
      }}
      unfolded
      rows={(item) => <PartRows part={part} place={placeOf(item)} />}
    />
  );
}

function innerXml(payload: Element | undefined): string {
  if (!payload) return "";
  const inner = write({ ...payload, attributes: [], gap: "", close: "</Payload>" }).slice(
    "<Payload>".length,
    -"</Payload>".length,
  );
  return inner.trim();
}

function Raw({ place, unfolded }: { place: Place; unfolded: boolean }) {
  const [{ editor }, editable] = [useDesigner(), useEditable()];
  // What was typed but is not XML yet. It stays in the box, so that it can be put right.
  const [unfinished, setUnfinished] = useState<{ text: string; problem: string }>();
  function change(text: string) {
    try {
      const { content } = parse(`<Payload>${text}</Payload>`);
      editor.edit(
        gettext("Change the raw payload"),
        (root) => place.change(root, (each) => ({ ...each, content })),
        "raw payload",
      );
      setUnfinished(undefined);
    } catch (error) {
      setUnfinished({ text, problem: messageOf(error) });
    }
  }
  const caption = gettext("Raw payload");
  return (
    <details
      className="sd-raw"
      open={unfolded}
      data-caption={caption}
      data-help={gettext("The payload as XML. It is applied as soon as it is well-formed.")}
    >
      <summary>{caption}</summary>
      <Combo
        label={caption}
        lines="many"
        code
        disabled={!editable}
        value={unfinished?.text ?? innerXml(place.element)}
        onChange={change}
      />
      <Problem>{unfinished?.problem}</Problem>
    </details>
  );
}

export function Payload({ place, action }: { place: Place; action: ActionSpec | undefined }) {
  const [previewing, setPreviewing] = useState(false);
  const parts = action?.parts ?? [];
  const templated = [action?.text, ...parts, ...parts.flatMap((part) => part.attributes)].some(
    (each) => each?.kind === "template",
  );
  return (
    <Category title={gettext("Payload")}>
      {action && <PartRows part={{ ...action.text, repeats: false, attributes: [] }} place={place} />}
      {parts.map((part) => (
        <Part key={part.name} part={part} payload={place} />
      ))}
      {templated && (
        <Button icon="eye" look="link" onClick={() => setPreviewing(true)}>
          {gettext("Preview")}
        </Button>
      )}
      <Raw place={place} unfolded={!action?.parts} />
      {previewing && action && (
        <MessageDialog action={action.name} payload={place.element} onClose={() => setPreviewing(false)} />
      )}
    </Category>
  );
}
