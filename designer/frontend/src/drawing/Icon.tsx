/** Stroked paths on a 24 by 24 grid. */
const PATHS = {
  Start: "M8 5.5v13l10.5-6.5z",
  Approval: "M12 3a9 9 0 100 18 9 9 0 000-18zM8 12.5l3 3 5-6.5",
  Standard: "M12 4a4 4 0 100 8 4 4 0 000-8zM4.5 20.5c.5-3.5 3.5-5.5 7.5-5.5s7 2 7.5 5.5",
  Decision: "M12 2.5l9.5 9.5-9.5 9.5L2.5 12zM10 10.2a2 2 0 113 1.7c-.7.4-1 .7-1 1.3M12 16v.1",
  Action: "M13 3L5 13.5h6L10.5 21 19 10h-6.5z",
  Delay: "M12 3a9 9 0 100 18 9 9 0 000-18zM12 7v5l3.5 2",
  Fork: "M12 3v17M5 20v-6a3 3 0 013-3h8a3 3 0 013 3v6",
  Join: "M12 4v17M5 4v5a3 3 0 003 3h8a3 3 0 003-3V4M9 18l3 3 3-3",
  End: "M6 21V4M6 5h12l-2.5 4 2.5 4H6",
  mail: "M3.5 5.5h17v13h-17zM4 7l8 6.5L20 7",
  bell: "M4.5 17h15L18 14v-4a6 6 0 00-12 0v4zM10 20.5h4",
  globe: "M12 3a9 9 0 100 18 9 9 0 000-18zM3 12h18M12 3c-5 5-5 13 0 18 5-5 5-13 0-18z",
  database: "M5 6c0-4 14-4 14 0s-14 4-14 0v12c0 4 14 4 14 0V6M5 12c0 4 14 4 14 0",
  table: "M3.5 5h17v14h-17zM3.5 10h17M3.5 14.5h17M10 10v9",
  braces: "M9 4C4 4 9 12 4 12c5 0 0 8 5 8M15 4c5 0 0 8 5 8-5 0 0 8-5 8",
  warning: "M12 4l9 16H3zM12 10v4.5M12 17.2v.1",
  check: "M5 12.5l4.5 4.5L19 7",
  close: "M6 6l12 12M18 6L6 18",
  plus: "M12 5v14M5 12h14",
  minus: "M5 12h14",
  fit: "M4 9V4h5M15 4h5v5M20 15v5h-5M9 20H4v-5",
  undo: "M8 5L4 9l4 4M4 9h10.5a5 5 0 010 10H10",
  redo: "M16 5l4 4-4 4M20 9H9.5a5 5 0 000 10H14",
  tidy: "M9 3h6v5H9zM3 16h6v5H3zM15 16h6v5h-6zM12 8v4M6 16v-4h12v4",
  code: "M8 7l-5 5 5 5M16 7l5 5-5 5M13.5 5l-3 14",
  history: "M4 12a8 8 0 102.5-5.8L4 8.5M4 4v4.5h4.5M12 8v4.5l3 1.5",
  sliders: "M4 7h9M17 7h3M4 17h3M11 17h9M15 4.5v5M9 14.5v5",
  trash: "M4.5 7h15M9.5 7V4h5v3M6.5 7l1 13h9l1-13",
  back: "M14 6l-6 6 6 6",
  next: "M10 6l6 6-6 6",
  up: "M6 14l6-6 6 6",
  arrow: "M4 12h15M14 7l5 5-5 5",
  search: "M10.5 4a6.5 6.5 0 100 13 6.5 6.5 0 000-13zM15.5 15.5L20 20",
  keyboard: "M3 6h18v12H3zM7 10h.1M12 10h.1M17 10h.1M8 14.5h8",
  compare: "M12 3.5v9M7.5 8h9M7.5 18.5h9",
  chat: "M4 5h16v11.5h-9L6.5 20v-3.5H4zM8 9h8M8 12.5h5",
  eye: "M2.5 12c4.5-8.5 14.5-8.5 19 0-4.5 8.5-14.5 8.5-19 0zM12 9.5a2.5 2.5 0 100 5 2.5 2.5 0 000-5z",
};

export type IconName = keyof typeof PATHS;

export function Icon({ name }: { name: IconName }) {
  return (
    <svg className="sd-icon" viewBox="0 0 24 24" aria-hidden="true">
      <path d={PATHS[name]} />
    </svg>
  );
}
