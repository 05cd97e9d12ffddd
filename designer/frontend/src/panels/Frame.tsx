import type { ReactNode } from "react";

/** A side panel's heading and scrolling body. */
export function Frame({ title, children }: { title: string; children: ReactNode }) {
  return (
    <>
      <header className="sd-side-head">
        <h2>{title}</h2>
      </header>
      <div className="sd-side-body">{children}</div>
    </>
  );
}
