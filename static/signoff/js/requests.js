// The requester's pages: a form that is checked as it is filled in, and lists that follow filters and live events.
"use strict";

(() => {
  // Runs `work` once things have been quiet for a moment, and drops a run that a newer one has overtaken.
  function settled(work, wait) {
    let timer, running;
    return () => {
      clearTimeout(timer);
      timer = setTimeout(() => {
        running?.abort();
        running = new AbortController();
        // What is on the page stays if the server cannot be reached.
        work(running.signal).catch(() => {});
      }, wait);
    };
  }

  const form = document.querySelector("form[data-check]");
  if (form) {
    let route;
    const check = settled(async (signal) => {
      const body = new URLSearchParams([...new FormData(form)].filter(([, value]) => typeof value === "string"));
      const answer = await fetch(form.dataset.check, { method: "POST", body, signal }).then((r) => r.json());
      if (route !== answer.route) document.getElementById("route").innerHTML = route = answer.route;
      if (answer.ready) form.querySelector(".so-problems")?.remove();
      for (const entry of form.querySelectorAll("[data-entry]:not([data-own])")) {
        const [name, shown] = [entry.dataset.entry, entry.querySelector(":scope > .so-note")];
        // Nobody is told off for what they have not reached, or are still typing.
        const due = "touched" in entry.dataset || shown.matches(".so-note-error");
        const error = (due && answer.errors[name]) || "";
        const text = error || answer.readings[name] || "";
        if (text !== shown.textContent) window.signoffForms.note(entry, text, Boolean(error));
      }
    }, 350);
    form.addEventListener("input", ({ target }) => target.matches("[data-person]") || check());
    form.addEventListener("change", ({ target }) => {
      target.closest("[data-entry]").dataset.touched = "";
      check();
    });
  }

  const results = document.getElementById("results");
  if (!results) return;
  const filters = document.querySelector("form[data-filters]");
  let address = location.href;

  async function load(signal) {
    const response = await fetch(address, { signal });
    const fresh = new DOMParser().parseFromString(await response.text(), "text/html").getElementById("results");
    if (!fresh) return;
    const focused = results.contains(document.activeElement) && document.activeElement.href;
    results.replaceChildren(...fresh.childNodes);
    [...results.querySelectorAll("a")].find((link) => link.href === focused)?.focus();
    history.replaceState(null, "", address);
  }

  const refresh = settled(load, 200);
  filters?.addEventListener("input", () => {
    const given = [...new FormData(filters)].filter(([, value]) => value);
    address = given.length ? `${location.pathname}?${new URLSearchParams(given)}` : location.pathname;
    refresh();
  });

  // At most one refresh a second, however many events a busy company sends.
  let waiting = false;
  if ("live" in results.dataset) {
    document.addEventListener("signoff:live", () => {
      if (waiting) return;
      waiting = true;
      setTimeout(() => {
        waiting = false;
        refresh();
      }, 800);
    });
  }
})();
