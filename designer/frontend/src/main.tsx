import "@xyflow/react/base.css";
import { createRoot } from "react-dom/client";
import { App } from "./App";
import { keepChecking } from "./editor/checking";
import { Editor } from "./editor/editor";
import { Server, type Language, type Start } from "./editor/server";
import { messageOf } from "./http";
import { blank } from "./model/edits";
import { write } from "./model/xml";
import "./styles/drawing.css";
import "./styles/shell.css";
import "./styles/canvas.css";
import "./styles/pane.css";
import "./styles/trials.css";
import { Problem } from "./ui/controls";

const start = JSON.parse(document.getElementById("designer-start")?.textContent ?? "") as Start;
const { definition } = start;
const server = new Server(start);
const described = server.get<Language>(server.urls.language);

const { name, label, entity_type, category } = definition;
const details = { Name: name, Label: label || null, EntityType: entity_type || null, Category: category || null };
const editor = new Editor(
  definition.hash ? definition.xml : write(blank(details)),
  definition.rights.includes("change"),
);

const page = createRoot(document.getElementById("designer") ?? document.body);
described.then(
  (language) => {
    page.render(<App {...{ editor, server, language, definition }} />);
    keepChecking(editor, server);
  },
  (error: unknown) => page.render(<Problem>{messageOf(error)}</Problem>),
);
