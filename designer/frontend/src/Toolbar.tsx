import { Icon } from "./drawing/Icon";
import { tidy } from "./editor/commands";
import { useDesigner, useEditable, useEditor, useRoot } from "./editor/context";
import type { Saving } from "./editor/saving";
import { gettext } from "./i18n";
import { graphOf } from "./model/graph";
import { get } from "./model/xml";
import { Combo, matching } from "./ui/Combo";
import { Button } from "./ui/controls";

export type DialogName = "xml" | "publish" | "keys";

function Finder() {
  const [{ editor }, { nodes, byKey }] = [useDesigner(), graphOf(useRoot())];
  const steps = () => nodes.map(({ title, key }) => ({ value: title, hint: key }));
  return (
    <div className="sd-finder">
      <Icon name="search" />
      <Combo
        label={gettext("Find a step")}
        placeholder={gettext("Find a step")}
        value=""
        suggest={(text) => ({ from: 0, to: text.length, items: matching(steps(), text), eager: !!text })}
        onCommit={(_text, picked) => {
          const node = picked && byKey.get(picked.hint ?? "");
          if (node) editor.show(node.id);
        }}
      />
    </div>
  );
}

export function Toolbar({ saving, open }: { saving: Saving; open: (dialog: DialogName) => void }) {
  const [{ editor, server, definition }, editable] = [useDesigner(), useEditable()];
  const [undone, redone] = [useEditor(({ past }) => past.at(-1)?.name), useEditor(({ future }) => future.at(-1)?.name)];
  const [unsaved, viewing] = [useEditor(() => editor.unsaved), useEditor(({ view }) => !!view)];
  const label = useEditor(({ document }) => get(document.root, "Label"));
  const { draft, live, rights } = definition;
  const mayChange = rights.includes("change");
  return (
    <header className="sd-toolbar">
      <div className="sd-heading">
        <a
          className="sd-button"
          data-look="plain"
          href={server.urls.back}
          title={gettext("Back")}
          aria-label={gettext("Back")}
        >
          <Icon name="back" />
        </a>
        <h1>{label || definition.label || definition.name}</h1>
        {draft && (
          <span className="sd-pill" data-tone="warn">
            {gettext("Draft %(number)s", { number: draft.number })}
          </span>
        )}
        <span className="sd-pill" data-tone={live ? "good" : undefined}>
          {live ? gettext("Live: version %(number)s", { number: live.number }) : gettext("Not published")}
        </span>
        {!mayChange && <span className="sd-pill">{gettext("Read-only")}</span>}
      </div>
      <div className="sd-tools">
        <Finder />
        {mayChange && (
          <>
            <Button
              icon="undo"
              look="plain"
              disabled={!undone}
              title={undone ? gettext("Undo: %(step)s", { step: undone }) : gettext("Undo")}
              onClick={() => editor.undo()}
            />
            <Button
              icon="redo"
              look="plain"
              disabled={!redone}
              title={redone ? gettext("Redo: %(step)s", { step: redone }) : gettext("Redo")}
              onClick={() => editor.redo()}
            />
            <Button icon="tidy" look="plain" disabled={!editable} onClick={() => tidy(editor)}>
              {gettext("Tidy up")}
            </Button>
          </>
        )}
        <Button icon="code" look="plain" onClick={() => open("xml")}>
          {gettext("XML")}
        </Button>
        <Button icon="keyboard" look="plain" title={gettext("Keyboard shortcuts")} onClick={() => open("keys")} />
      </div>
      <div className="sd-tools">
        {mayChange && (
          <Button
            disabled={viewing}
            title={unsaved ? gettext("There are unsaved changes") : undefined}
            onClick={() => saving.save()}
          >
            {gettext("Save")}
            {unsaved && <i className="sd-dot" />}
          </Button>
        )}
        {rights.includes("publish") && (
          <Button look="primary" disabled={viewing || !(draft ?? unsaved)} onClick={() => open("publish")}>
            {gettext("Publish")}
          </Button>
        )}
      </div>
    </header>
  );
}
