import { gettext } from "../i18n";
import { byPlace, cautionsOf, TONES, type Change } from "./diff";

/** SQL and texts of several lines are not part of a change's sentence. */
function Listings({ change: { subject, before, after } }: { change: Change }) {
  if (subject !== "sql" && !(before + after).includes("\n")) return null;
  return (
    <pre>
      {before && <del>{before}</del>}
      {after && <ins>{after}</ins>}
    </pre>
  );
}

/** By place, with the places that need care first. */
export function ChangeList({ changes, onPick }: { changes: readonly Change[]; onPick?: (change: Change) => void }) {
  if (!changes.length) return <p className="sd-quiet">{gettext("Nothing differs in meaning.")}</p>;
  const gone = new Set(
    changes.filter(({ whole, kind, edge }) => whole && kind === "removed" && !edge).map(({ node }) => node),
  );
  const groups = byPlace(changes)
    .map((group) => ({ group, cautions: cautionsOf(group) }))
    // That a removed step takes its ways out with it is no news.
    .filter(({ group: [first], cautions }) => cautions.length || !(first.edge && gone.has(first.node)));
  groups.sort((a, b) => Number(!a.cautions.length) - Number(!b.cautions.length));
  return (
    <ul className="sd-changes" aria-label={gettext("Changes")}>
      {groups.map(({ group, cautions }, at) => {
        const [first] = group;
        const kind = first.whole || ["field", "policy"].includes(first.subject) ? first.kind : "changed";
        return (
          <li key={at} data-tone={TONES[kind]}>
            <p className="sd-inline">
              {onPick && first.node ? (
                <button type="button" onClick={() => onPick(first)}>
                  <strong>{first.place}</strong>
                </button>
              ) : (
                <strong>{first.place}</strong>
              )}
              {cautions.map((text) => (
                <span key={text} className="sd-pill" data-tone="bad">
                  {text}
                </span>
              ))}
            </p>
            {group.map((change, index) => (
              <div key={index}>
                {change.text}
                <Listings change={change} />
              </div>
            ))}
          </li>
        );
      })}
    </ul>
  );
}
