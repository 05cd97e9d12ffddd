import { gettext, ngettext } from "../i18n";
import { get, within, type Element } from "../model/xml";
import { progressOf, type Picture, type PictureNode } from "./picture";

function say(value: unknown): string {
  if (value === null) return "—";
  if (typeof value === "boolean") return value ? gettext("Yes") : gettext("No");
  return typeof value === "string" ? value : JSON.stringify(value, null, 1);
}

/** What happened at one node of a request: its status, the values there, and what the reader can do. */
export function Visit({ picture, node, root }: { picture: Picture; node: PictureNode; root: Element }) {
  const { tone, note } = progressOf(node.status);
  const labels = new Map(within(root, "Fields", "Field").map((each) => [get(each, "Name"), get(each, "Label")]));
  const choices = new Set(picture.transitions?.filter((each) => each.node === node.key).map((each) => each.label));
  return (
    <div className="sd-visit">
      <p>
        <strong>{node.label}</strong>
        <span className="sd-pill" data-tone={tone}>
          {note}
        </span>
        {(node.visits ?? 0) > 1 && ngettext("%(count)s visit", "%(count)s visits", node.visits ?? 0)}
      </p>
      {node.context && (
        <dl aria-label={gettext("Values at this step")}>
          {Object.entries(node.context).map(([name, value]) => (
            <div key={name}>
              <dt>{labels.get(name) || name}</dt>
              <dd>{say(value)}</dd>
            </div>
          ))}
        </dl>
      )}
      {choices.size > 0 && <p>{gettext("Open to you: %(choices)s", { choices: [...choices].join(", ") })}</p>}
    </div>
  );
}
