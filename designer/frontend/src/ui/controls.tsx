import { useEffect, useId, useRef, type ButtonHTMLAttributes, type ReactNode } from "react";
import { Icon, type IconName } from "../drawing/Icon";
import { gettext } from "../i18n";

interface ButtonProps extends ButtonHTMLAttributes<HTMLButtonElement> {
  icon?: IconName;
  look?: "primary" | "plain" | "danger" | "link";
}

/** Without children, its `title` is its name. */
export function Button({ icon, look, children, ...rest }: ButtonProps) {
  return (
    <button
      type="button"
      className="sd-button"
      data-look={look}
      aria-label={children ? undefined : rest.title}
      {...rest}
    >
      {icon && <Icon name={icon} />}
      {children && <span>{children}</span>}
    </button>
  );
}

interface DialogProps {
  title: string;
  onClose: () => void;
  buttons?: ReactNode;
  wide?: boolean;
  children: ReactNode;
}

export function Dialog({ title, onClose, buttons, wide, children }: DialogProps) {
  const [ref, id] = [useRef<HTMLDialogElement>(null), useId()];
  useEffect(() => {
    const [dialog, opener] = [ref.current, document.activeElement];
    dialog?.showModal();
    dialog?.querySelector<HTMLElement>("textarea, input")?.focus();
    return () => {
      dialog?.close();
      if (opener instanceof HTMLElement) opener.focus();
    };
  }, [ref]);
  return (
    <dialog
      ref={ref}
      className="sd-dialog"
      data-wide={wide}
      aria-labelledby={id}
      onKeyDown={(event) => {
        if (event.key !== "Escape" || event.defaultPrevented) return;
        event.preventDefault();
        onClose();
      }}
      onClose={(event) => event.currentTarget.open || onClose()}
    >
      <header>
        <h2 id={id}>{title}</h2>
        <Button icon="close" look="plain" title={gettext("Close")} onClick={onClose} />
      </header>
      <div className="sd-dialog-body">{children}</div>
      {buttons && <footer>{buttons}</footer>}
    </dialog>
  );
}

export function Problem({ children }: { children: ReactNode }) {
  return children ? (
    <p className="sd-note" data-level="error" role="alert">
      <Icon name="warning" />
      <span>{children}</span>
    </p>
  ) : null;
}

/** For a control that is about to vanish: keeps the keyboard's place, in the part of the panel around it. */
export const keepFocus = () =>
  document.activeElement?.closest<HTMLElement>("[tabindex]")?.focus({ preventScroll: true });

export function Section({ title, busy, children }: { title: string; busy?: boolean; children: ReactNode }) {
  return (
    <div className="sd-section" aria-busy={busy} tabIndex={-1}>
      <h3>{title}</h3>
      {children}
    </div>
  );
}

interface FindingsProps<T> {
  findings: readonly T[];
  place?: (finding: T) => string;
  onPick?: (finding: T) => void;
  onExample?: (finding: T) => void;
}

export function Findings<T extends { level: string; message: string; example?: unknown }>({
  findings,
  place,
  onPick,
  onExample,
}: FindingsProps<T>) {
  if (!findings.length) return null;
  const Item = onPick ? "button" : "p";
  return (
    <ul className="sd-findings" tabIndex={onPick ? undefined : 0} aria-label={gettext("Problems")}>
      {findings.slice(0, 200).map((finding, at) => (
        <li key={at}>
          <Item className="sd-note" data-level={finding.level} onClick={() => onPick?.(finding)}>
            <Icon name="warning" />
            <span>
              <span className="sd-unseen">{finding.level === "error" ? gettext("Error") : gettext("Warning")} </span>
              {place && <strong>{place(finding)} </strong>}
              {finding.message}
            </span>
          </Item>
          {onExample && !!finding.example && (
            <Button icon="Start" look="link" onClick={() => onExample(finding)}>
              {gettext("Show me in the simulator")}
            </Button>
          )}
        </li>
      ))}
    </ul>
  );
}
