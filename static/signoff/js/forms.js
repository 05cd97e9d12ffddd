// Comforts for forms made from Fields: rows without a reload, a people picker, a calendar, and uploads that start at
// once. The forms work without them. Everything listens on the document, so rows and forms may come and go.
"use strict";

(() => {
  const on = (type, selector, handle) =>
    document.addEventListener(type, (event) => {
      const target = event.target.closest?.(selector);
      if (target) handle(target, event);
    });
  const changed = (element) => element.dispatchEvent(new Event("change", { bubbles: true }));
  const make = (tag, properties) => Object.assign(document.createElement(tag), properties);
  const CONTROLS = "input:not([type=hidden], [data-clear]), select, textarea";

  function note(entry, text, isError) {
    const line = entry.querySelector(":scope > .so-note");
    line.textContent = text;
    line.classList.toggle("so-note-error", isError);
    const control = entry.matches("[data-list]") ? null : entry.querySelector("[aria-describedby]");
    if (control) control.ariaInvalid = isError ? "true" : null;
  }
  window.signoffForms = { note };

  // Rows

  const spareOf = (list) => list.querySelector(":scope > template");
  const bodyOf = (list) => list.querySelector(":scope > .so-list-rows");

  function addRow(list) {
    const html = spareOf(list).innerHTML.replaceAll(list.dataset.mark, list.dataset.next++);
    bodyOf(list).insertAdjacentHTML("beforeend", html);
    return bodyOf(list).lastElementChild;
  }

  function renumber(list) {
    const pattern = spareOf(list).content.firstElementChild.dataset.row;
    bodyOf(list).querySelectorAll(":scope > [data-row]").forEach((row, index) => {
      const [old, place] = [row.dataset.row, pattern.replace(list.dataset.mark, index + 1)];
      if (old === place) return;
      row.dataset.row = place;
      for (const each of row.querySelectorAll("[aria-label]")) each.ariaLabel = each.ariaLabel.replace(old, () => place);
    });
  }

  on("click", "[data-list] [data-add]", (button, event) => {
    event.preventDefault();
    const list = button.closest("[data-list]");
    const row = addRow(list);
    renumber(list);
    row.querySelector(CONTROLS)?.focus();
  });

  on("click", "[data-list] [data-remove]", (button, event) => {
    event.preventDefault();
    const [list, row] = [button.closest("[data-list]"), button.closest("[data-row]")];
    (row.nextElementSibling?.querySelector(CONTROLS) ?? list.querySelector(":scope > [data-add]")).focus();
    row.remove();
    renumber(list);
    changed(list);
  });

  // A spreadsheet copies cells with tabs between them, and quotes one that holds a tab or a line end.
  function cellsIn(text) {
    const lines = [[]];
    for (const [, quoted, plain, end] of text.matchAll(/(?:"((?:[^"]|"")*)"|([^\t\n]*))(\t|\n)/g)) {
      lines.at(-1).push(quoted?.replaceAll('""', '"') ?? plain.trim());
      if (end === "\n") lines.push([]);
    }
    return lines.filter((cells) => cells.some(Boolean));
  }

  function fill(control, text) {
    if (control.type === "checkbox") control.checked = /^(true|y|yes|x|1|ja|waar)$/i.test(text);
    else if (control.type === "select-one") {
      const same = (each) => [each.value, each.text].some((words) => words.toLowerCase() === text.toLowerCase());
      // What is not on offer is kept, for the server to refuse by name.
      ([...control.options].find(same) ?? control.appendChild(new Option(text))).selected = true;
    } else if (control.type !== "file") control.value = control.type === "text" ? text.replaceAll("\n", " ") : text;
  }

  on("paste", ".so-list-table .so-cell", (cell, event) => {
    const text = event.clipboardData.getData("text/plain").replace(/\r\n?/g, "\n").replace(/\n*$/, "\n");
    const lines = cellsIn(text);
    if (!text.includes("\t") && (lines.length < 2 || event.target.type === "textarea")) return;
    event.preventDefault();
    const list = cell.closest("[data-list]");
    let row = cell.parentElement;
    const first = [...row.querySelectorAll(".so-cell")].indexOf(cell);
    for (const texts of lines) {
      row ??= addRow(list);
      [...row.querySelectorAll(".so-cell")].slice(first, first + texts.length).forEach((each, index) => {
        fill(each.querySelector(CONTROLS), texts[index]);
        each.dataset.touched = "";
      });
      row = row.nextElementSibling;
    }
    renumber(list);
    changed(list);
  });

  // People

  let picker = null;

  function closePicker() {
    if (!picker) return;
    picker.input.ariaExpanded = "false";
    for (const name of ["aria-activedescendant", "aria-controls"]) picker.input.removeAttribute(name);
    picker.list.remove();
    picker = null;
  }

  function point(index) {
    const options = [...picker.list.querySelectorAll("[data-label]")];
    picker.index = (index + options.length) % options.length;
    options.forEach((option, at) => (option.ariaSelected = at === picker.index));
    picker.input.setAttribute("aria-activedescendant", options[picker.index].id);
    options[picker.index].scrollIntoView({ block: "nearest" });
  }

  function pick(option) {
    const { input } = picker;
    input.value = option.dataset.label;
    closePicker();
    changed(input);
  }

  async function suggest(input) {
    const [source, text] = [input.closest("[data-people]"), input.value];
    const answer = await fetch(`${source.dataset.people}?q=${encodeURIComponent(text)}`).then((r) => r.json());
    if (input.value !== text || document.activeElement !== input) return;
    closePicker();
    const list = make("div", { id: "so-people", className: "so-people", role: "listbox", tabIndex: -1 });
    list.ariaLabel = input.placeholder || input.name;
    answer.results.forEach((person, index) => {
      const option = list.appendChild(make("div", { id: `so-person-${index}`, role: "option" }));
      option.dataset.label = person.label;
      option.append(person.name, make("small", { textContent: person.name === person.username ? "" : person.username }));
    });
    if (!list.children.length) {
      if (!source.dataset.nobody) return;
      list.append(make("div", { role: "option", ariaDisabled: "true", textContent: source.dataset.nobody }));
    }
    input.after(list);
    input.ariaExpanded = "true";
    input.setAttribute("aria-controls", list.id);
    picker = { input, list, index: -1, any: answer.results.length > 0 };
    if (text && answer.results.length === 1) point(0);
  }

  let typing;
  function suggestSoon(input) {
    closePicker();
    clearTimeout(typing);
    // Without an answer there are no suggestions, and a typed name still works.
    typing = setTimeout(() => suggest(input).catch(closePicker), 120);
  }

  on("focusin", "[data-person]", (input) => {
    Object.assign(input, { role: "combobox", ariaAutoComplete: "list", ariaExpanded: "false" });
    if (!input.value) suggestSoon(input);
  });
  on("input", "[data-person]", suggestSoon);
  on("focusout", "[data-person]", closePicker);
  on("mousedown", ".so-people", (_list, event) => event.preventDefault());
  on("click", ".so-people [data-label]", pick);
  on("keydown", "[data-person]", (input, event) => {
    if (!picker) return event.key === "ArrowDown" && suggestSoon(input);
    const step = { ArrowDown: 1, ArrowUp: picker.index < 0 ? 0 : -1 }[event.key];
    if (step !== undefined && picker.any) point(picker.index + step);
    else if (event.key === "Enter" && picker.index >= 0) pick(picker.list.children[picker.index]);
    else if (event.key === "Escape" || event.key === "Enter") closePicker();
    else return;
    event.preventDefault();
  });

  // Dates: the input takes text, and borrows the browser's calendar.

  on("click", "[data-calendar]", (button) => {
    const input = button.parentElement.querySelector("input");
    document.querySelector(".so-native")?.remove();
    const type = button.dataset.calendar === "date" ? "date" : "datetime-local";
    const native = make("input", { type, className: "so-native", tabIndex: -1, ariaLabel: button.ariaLabel });
    native.value = input.value.replace(" ", "T");
    native.addEventListener("change", () => (input.value = native.value.replace("T", " ")));
    button.after(native);
    native.focus();
    native.showPicker();
  });

  // Files

  function keep(box, file) {
    box.querySelector("[type=hidden]").value = file?.id ?? "";
    box.querySelector(".so-upload-kept").hidden = !file;
    box.querySelector(".so-file span").textContent = file?.name ?? "";
    box.querySelector(".so-file small").textContent = file?.size ?? "";
  }

  on("change", "[data-file] [data-clear]", (tick) => {
    const box = tick.closest("[data-file]");
    tick.checked = false;
    keep(box, null);
    box.querySelector("[type=file]").focus();
  });

  on("change", "[data-file] [type=file]", async (input) => {
    const [file] = input.files;
    if (!file) return;
    const [entry, settings] = [input.closest("[data-entry]"), input.closest("[data-fields]").dataset];
    const refuse = (detail) => {
      input.value = "";
      entry.dataset.own = "";
      note(entry, `${file.name}: ${detail}`, true);
    };
    if (file.size > settings.uploadBytes) return refuse(settings.tooLarge);
    entry.dataset.own = "";
    note(entry, settings.uploading, false);
    const body = new FormData();
    body.append("csrfmiddlewaretoken", input.form.elements.csrfmiddlewaretoken.value);
    body.append("file", file);
    // Until it is stored the file stays in its input, and goes with the form if that is sent first.
    const answer = await fetch(settings.upload, { method: "POST", body }).then((r) => r.json()).catch(() => ({}));
    if (input.files[0] !== file) return;
    if (answer.detail) return refuse(answer.detail);
    note(entry, "", false);
    if (!answer.id) return;
    delete entry.dataset.own;
    input.value = "";
    keep(input.closest("[data-file]"), answer);
    changed(input);
  });
})();
