import type { ReactNode } from "react";

/** A side panel's heading and scrolling body. */
export function Frame({ title, tools, children }: { title: string; tools?: ReactNode; children: ReactNode }) {
  return (
    <>
      <header className="sd-side-head">
        <h2>{title}</h2>
        {tools}
      </header>
      <div className="sd-side-body">{children}</div>
    </>
  );
}
