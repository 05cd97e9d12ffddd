/** Plays a request on the XML of the canvas. The server keeps nothing, so each answer comes from the whole script. */

import { useCallback, useMemo, useState } from "react";
import { statusName } from "../drawing/captions";
import { useAnswer, useDesigner, useEditable, useEditor, useMarks, useRoot } from "../editor/context";
import type { Finding } from "../editor/editor";
import type { Page } from "../editor/server";
import { messageOf } from "../http";
import { formatTime, gettext } from "../i18n";
import { addTo } from "../model/edits";
import { same } from "../model/graph";
import { parse } from "../model/parse";
import { child, get, isElement, map, update, within, type Element } from "../model/xml";
import { fieldsOf } from "../pane/variables";
import { Frame } from "../panels/Frame";
import { Combo, oneOf } from "../ui/Combo";
import { Button, Problem, Section } from "../ui/controls";
import { marksOf, type Act, type Run, type Script, type Values } from "./run";
import { Story } from "./Story";
import { JsonBox, ValuesForm } from "./ValuesForm";
import { Waiting } from "./Waiting";

const PAUSE = 150;

function Requester({ value, onChange }: { value: string; onChange: (username: string) => void }) {
  const { server, definition } = useDesigner();
  const [typed, setTyped] = useState("");
  const search = useCallback(
    () =>
      server.get<Page<{ username: string; name: string }>>(
        `${server.urls.designer}/people?q=${encodeURIComponent(typed)}`,
      ),
    [server, typed],
  );
  const people = useAnswer(definition.rights.includes("change") ? search : undefined, PAUSE).value?.results ?? [];
  return (
    <div className="sd-field">
      <label htmlFor="sd-requester">{gettext("Requester")}</label>
      <Combo
        id="sd-requester"
        value={value}
        placeholder={gettext("You")}
        suggest={oneOf(people.map(({ username, name }) => ({ value: username, hint: name })))}
        onChange={setTyped}
        onCommit={(text) => onChange(text.trim())}
      />
    </div>
  );
}

function withScenario(root: Element, xml: string): Element {
  const scenario = map(parse(xml), (each) => ({ ...each, added: true, content: each.content.filter(isElement) }));
  const old = within(root, "Scenarios", "Scenario").find((each) => get(each, "Name") === get(scenario, "Name"));
  return old ? update(root, old.id, () => ({ ...scenario, added: old.added })) : addTo(root, "Scenarios", scenario);
}

function SaveScenario({ play }: { play: (more: object) => Promise<Run> }) {
  const { editor, notify } = useDesigner();
  const [name, setName] = useState("");
  const taken = within(useRoot(), "Scenarios", "Scenario").some((each) => get(each, "Name") === name.trim());
  async function save() {
    const { scenario } = await play({ scenario: name });
    editor.edit(gettext("Save scenario"), (root) => withScenario(root, scenario ?? ""));
    notify(gettext("The scenario is in the working copy. It will run at every publish."), "good");
    setName("");
  }
  return (
    <Section title={gettext("Keep this run as a test")}>
      <form
        className="sd-grow"
        onSubmit={(event) => {
          event.preventDefault();
          save().catch((error: unknown) => notify(messageOf(error), "bad"));
        }}
      >
        <input
          aria-label={gettext("Scenario name")}
          placeholder={gettext("Scenario name")}
          value={name}
          onChange={(event) => setName(event.target.value)}
        />
        <Button type="submit" disabled={!name.trim()}>
          {taken ? gettext("Replace scenario") : gettext("Save as scenario")}
        </Button>
      </form>
    </Section>
  );
}

function Clock({ run, act }: { run: Run; act: (act: Act) => void }) {
  const spans = { PT1H: gettext("+1 hour"), P1D: gettext("+1 day"), P7D: gettext("+1 week") };
  const timed = run.open.some(({ due_at }) => due_at && new Date(due_at) > new Date(run.now));
  return (
    <Section title={gettext("It is %(time)s", { time: formatTime(run.now) })}>
      <div className="sd-inline">
        {Object.entries(spans).map(([duration, caption]) => (
          <Button key={duration} onClick={() => act({ type: "Wait", duration })}>
            {caption}
          </Button>
        ))}
        {timed && <Button onClick={() => act({ type: "Wait" })}>{gettext("Until it is due")}</Button>}
      </div>
    </Section>
  );
}

function Session({ active, finding, onLeave }: { active: boolean; finding?: Finding; onLeave: () => void }) {
  const [{ server }, editable] = [useDesigner(), useEditable()];
  const { xml, root } = useEditor((state) => state.view?.of ?? state.document);
  const [script, setScript] = useState<Script>(finding?.example ?? {});
  const [started, setStarted] = useState(!!finding);
  const fields = useMemo(() => fieldsOf(root).filter((each) => !same(get(each, "AtStart"), "false")), [root]);
  const declares = !!child(root, "Fields");

  const play = useCallback(
    (more: object = {}) => {
      // A field may have been deleted since its value was typed, and could then not be cleared.
      const known = new Set(fields.map((each) => get(each, "Name")));
      const given = Object.entries(script.context ?? {}).filter(([name]) => known.has(name));
      const context = declares ? Object.fromEntries(given) : script.context;
      return server.post<Run>(`${server.urls.definition}/simulate`, { ...script, context, xml, ...more });
    },
    [server, script, xml, fields, declares],
  );
  const { value: answer, error, current } = useAnswer(started && active ? play : undefined, PAUSE);
  const run = answer?.status ? answer : undefined;
  useMarks(
    "simulator",
    useMemo(() => (active && run ? marksOf(run, root) : undefined), [active, run, root]),
  );

  const change = (changes: Script) => setScript({ ...script, ...changes });
  // It goes on from the acts that were carried out, so one that was refused is forgotten.
  const act = (next: Act) => current && run && change({ at: run.at, acts: [...run.acts, next] });
  const acts = script.acts ?? [];
  const tools = (
    <>
      <Button
        icon="undo"
        look="plain"
        title={gettext("Take back the last act")}
        disabled={!acts.length}
        onClick={() => change({ acts: acts.slice(0, run?.refusal ? run.acts.length : -1) })}
      />
      <Button
        look="plain"
        disabled={!acts.length && !script.results}
        onClick={() => change({ acts: [], results: undefined })}
      >
        {gettext("Start again")}
      </Button>
    </>
  );
  return (
    <Frame title={gettext("Simulator")} tools={tools}>
      {finding && (
        <div className="sd-example sd-stack">
          <strong>{gettext("An example of this problem")}</strong>
          <p>{finding.message}</p>
          {script.people && <small>{gettext("Its people are made up.")}</small>}
          <Button onClick={onLeave}>{gettext("Leave the example")}</Button>
        </div>
      )}
      <form
        className="sd-stack"
        onSubmit={(event) => {
          event.preventDefault();
          setStarted(true);
        }}
      >
        <div className="sd-values">
          {declares ? (
            <ValuesForm
              fields={fields}
              values={script.context ?? {}}
              errors={run ? undefined : answer?.refusal?.errors}
              onChange={(context) => change({ context })}
            />
          ) : (
            <label className="sd-field sd-whole">
              {gettext("Values, as a JSON object")}
              <JsonBox value={script.context} onChange={(context) => change({ context: context as Values })} />
            </label>
          )}
          {!script.people && (
            <Requester value={script.initiator ?? ""} onChange={(initiator) => change({ initiator })} />
          )}
        </div>
        {!started && (
          <>
            <Button type="submit" look="primary" icon="Start">
              {gettext("Run")}
            </Button>
            <p className="sd-quiet">{gettext("It uses your company's people. Nothing is stored, sent or executed.")}</p>
          </>
        )}
      </form>
      <Problem>{error ?? answer?.refusal?.detail}</Problem>
      {run && (
        <>
          <Section title={run.open.length ? gettext("Waiting at") : gettext("Outcome")} busy={!current}>
            <p role="status" hidden={run.open.length > 0}>
              <strong>{[statusName(run.status), run.flow_status].filter(Boolean).join(" · ")}</strong>
            </p>
            {run.open.map((step) => (
              <Waiting
                key={[run.acts.length, step.node].join()}
                {...{ run, step }}
                onAct={act}
                onResult={(value) => change({ at: run.at, results: { ...script.results, [step.node]: value } })}
              />
            ))}
          </Section>
          {run.open.length > 0 && <Clock run={run} act={act} />}
          <Story run={run} />
          {editable && <SaveScenario play={(more) => play({ at: run.at, ...more })} />}
        </>
      )}
    </Frame>
  );
}

export function Simulator({ active }: { active: boolean }) {
  const { example, showExample } = useDesigner();
  return <Session key={example?.turn} active={active} finding={example?.finding} onLeave={() => showExample()} />;
}
