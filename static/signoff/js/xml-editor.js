// Line numbers for the admin's XML editor, marks at the lines with findings, and a warning before unsaved text is lost.
const editor = document.querySelector(".so-editor");
if (editor) {
  const text = editor.querySelector("textarea");
  const findings = [...document.querySelectorAll(".so-finding")];
  const gutter = document.createElement("pre");
  gutter.ariaHidden = "true";
  editor.prepend(gutter);

  // Findings are about the text as it was checked, so their marks go once lines have moved.
  let count = 0;
  const number = (marked) => {
    const lines = text.value.split("\n").length;
    if (lines === count) return;
    count = lines;
    const at = Map.groupBy(marked, (finding) => Number(finding.dataset.line));
    gutter.replaceChildren();
    let plain = "";
    for (let line = 1; line <= count; line++) {
      if (!at.has(line)) {
        plain += `${line}\n`;
        continue;
      }
      const mark = document.createElement("mark");
      mark.textContent = `${line}\n`;
      mark.title = at.get(line).map((finding) => finding.textContent).join("\n");
      mark.classList.toggle("so-error", at.get(line).some((finding) => finding.matches(".so-finding-error")));
      gutter.append(plain, mark);
      plain = "";
    }
    gutter.append(plain);
    gutter.scrollTop = text.scrollTop;
  };
  number(findings);
  text.addEventListener("scroll", () => (gutter.scrollTop = text.scrollTop));

  for (const finding of findings) {
    const link = document.createElement("button");
    link.append(...finding.childNodes);
    finding.append(link);
    link.addEventListener("click", () => {
      const line = finding.dataset.line - 1;
      const lines = text.value.split("\n");
      const start = lines.slice(0, line).reduce((sum, each) => sum + each.length + 1, 0);
      text.setSelectionRange(start, start + (lines[line] ?? "").length);
      text.focus();
      text.scrollTo(0, (text.scrollHeight * line) / count - text.clientHeight / 3);
      text.scrollIntoView({ block: "nearest" });
    });
  }

  let unsaved = Boolean(editor.dataset.unsaved);
  text.addEventListener("input", () => {
    unsaved = true;
    number([]);
  });
  text.form.addEventListener("submit", () => (unsaved = false));
  window.addEventListener("beforeunload", (event) => unsaved && event.preventDefault());
}
