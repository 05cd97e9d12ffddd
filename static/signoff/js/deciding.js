// What the inbox and the task page share: shortcuts, drafts, one submit per form, and refreshing in place.

const person = document.querySelector(".menu-name")?.textContent;
const useKeys = document.getElementById("use-keys");

if (useKeys) {
  useKeys.checked = localStorage.getItem("signoff:keys") !== "off";
  useKeys.addEventListener("change", () => localStorage.setItem("signoff:keys", useKeys.checked ? "on" : "off"));
}

export function shortcuts(actions) {
  actions["?"] = () => document.getElementById("shortcuts").togglePopover();
  document.addEventListener("keydown", (event) => {
    const typing = event.target.matches("textarea, select, input:not([type=checkbox])");
    if (event.key === "Enter" && event.repeat && !typing) {
      // A held key would go on to open and decide the next task.
      event.preventDefault();
    } else if (event.key === "Enter" && (event.ctrlKey || event.metaKey) && typing) {
      event.preventDefault();
      event.target.form?.querySelector("[data-ready]")?.click();
    } else if (event.key === "Escape" && event.target.matches("textarea")) {
      event.target.blur();
    } else if (useKeys?.checked && !typing && !event.ctrlKey && !event.metaKey && !event.altKey && actions[event.key]) {
      event.preventDefault();
      actions[event.key]();
    }
  });
}

// Marks a decision as the one that Ctrl+Enter makes. No single key decides anything.
export function ready(button, { write = false, scroll = true } = {}) {
  if (!button) return;
  document.querySelector("[data-ready]")?.removeAttribute("data-ready");
  button.setAttribute("data-ready", "");
  const comment = button.form.elements.comment;
  const missing = button.hasAttribute("data-needs-comment") && !comment.value.trim();
  (write || missing ? comment : button).focus({ preventScroll: !scroll });
}

// A comment outlives a reload or another action, until the server has confirmed the form that carried it.
const draftKey = (field) => `signoff:draft:${person}:${field.dataset.draft}`;
const sent = sessionStorage.getItem("signoff:sent");
if (sent && document.querySelector("main > .alert.success")) sessionStorage.removeItem(sent);
sessionStorage.removeItem("signoff:sent");

for (const field of document.querySelectorAll("[data-draft]")) {
  field.value ||= sessionStorage.getItem(draftKey(field)) ?? "";
  field.addEventListener("input", () => sessionStorage.setItem(draftKey(field), field.value));
}

let submittedAt = -Infinity;
document.addEventListener("submit", (event) => {
  if (event.target.method !== "post") return;
  if (event.timeStamp - submittedAt < 3000) return event.preventDefault();
  submittedAt = event.timeStamp;
  const field = event.target.querySelector("[data-draft]");
  if (field) sessionStorage.setItem("signoff:sent", draftKey(field));
});

// After each live event that `wanted` accepts, fetches the page again and hands it to `show`. A burst costs one fetch a second.
export function whenChanged(wanted, show) {
  let busy = false;
  let due = false;
  document.addEventListener("signoff:live", async (event) => {
    if (event.detail.type !== "Reconnected" && !wanted(event.detail)) return;
    due = true;
    if (busy) return;
    busy = true;
    try {
      while (due) {
        due = false;
        const response = await fetch(location.href);
        if (response.ok && !response.redirected) show(new DOMParser().parseFromString(await response.text(), "text/html"));
        await new Promise((resolve) => setTimeout(resolve, 1000));
      }
    } finally {
      busy = false;
    }
  });
}

export function swapLiveParts(fresh) {
  const focused = document.activeElement;
  for (const part of document.querySelectorAll("[data-follows]")) {
    const next = fresh.getElementById(part.id);
    if (next) part.replaceChildren(...next.childNodes);
  }
  if (!focused.isConnected) document.getElementById(focused.id)?.focus({ preventScroll: true });
}
