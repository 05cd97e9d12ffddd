/** The side panels, in the order of their tabs. To add one, write a component and list it here. */

import type { ComponentType } from "react";
import { Assistant } from "../assistant/Assistant";
import { Changes } from "../changes/Changes";
import type { IconName } from "../drawing/Icon";
import type { Designer } from "../editor/context";
import type { State } from "../editor/editor";
import { gettext } from "../i18n";
import { Properties } from "../pane/Properties";
import { Simulator } from "../simulator/Simulator";
import { History } from "./History";
import { Problems } from "./Problems";
import { Request } from "./Request";

export interface Panel {
  readonly id: string;
  readonly title: () => string;
  readonly icon: IconName;
  /** Mounted when first opened, and kept from then on. It reaches the rest through `useDesigner` and `useEditor`. */
  readonly Component: ComponentType<{ active: boolean }>;
  readonly available?: (designer: Designer) => boolean;
  /** A number on its tab. */
  readonly count?: (state: State) => number;
}

export const PANELS: readonly Panel[] = [
  {
    id: "request",
    title: () => gettext("Request"),
    icon: "eye",
    Component: Request,
    available: ({ server }) => !!server.urls.preview,
  },
  { id: "properties", title: () => gettext("Properties"), icon: "sliders", Component: Properties },
  {
    id: "problems",
    title: () => gettext("Problems"),
    icon: "warning",
    Component: Problems,
    count: ({ findings }) => findings?.length ?? 0,
  },
  { id: "simulator", title: () => gettext("Simulator"), icon: "Start", Component: Simulator },
  { id: "changes", title: () => gettext("Changes"), icon: "compare", Component: Changes },
  { id: "history", title: () => gettext("History"), icon: "history", Component: History },
  {
    id: "assistant",
    title: () => gettext("Assistant"),
    icon: "chat",
    Component: Assistant,
    available: ({ server, definition }) => !!server.urls.assistant && definition.rights.includes("change"),
  },
];
