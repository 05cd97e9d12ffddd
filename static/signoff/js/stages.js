// The stage list's buttons work by posting the form. This does the same in place, and keeps the focus.
(() => {
  const form = () => document.getElementById("so-stages");
  let leaving = false;
  let direct = false;

  async function ask(button) {
    const body = new URLSearchParams(new FormData(form()));
    body.set("do", button);
    const answer = await fetch(form().action, { method: "POST", body });
    return new DOMParser().parseFromString(await answer.text(), "text/html").getElementById("so-stages");
  }

  document.addEventListener("submit", async (event) => {
    const { target, submitter } = event;
    if (target !== form() || !submitter) return;
    leaving = direct || "leaves" in submitter.dataset;
    if (leaving) return;
    event.preventDefault();
    const asked = ask(submitter.value);
    // What is typed meanwhile would be lost with the old form.
    target.inert = true;
    target.setAttribute("aria-busy", "true");
    const fresh = await asked.catch(() => null);
    target.inert = false;
    target.removeAttribute("aria-busy");
    if (!fresh) {
      // Signed out, or cut off: the browser shows why.
      direct = true;
      target.requestSubmit(submitter);
      direct = false;
      return;
    }
    for (const open of target.querySelectorAll("details[open] input")) {
      fresh.querySelector(`#${open.id}`)?.closest("details").setAttribute("open", "");
    }
    target.replaceWith(fresh);
    (document.getElementById(fresh.dataset.focus) ?? document.getElementById("so-verdict")).focus();
  });

  // The fields that conditions offer follow the fields as they are typed.
  async function offerFields() {
    const asked = form();
    const fresh = await ask("").catch(() => null);
    const offered = fresh?.querySelector('[data-picks="field"]');
    if (asked !== form() || !offered) return;
    for (const select of asked.querySelectorAll('[data-picks="field"]')) {
      const { value } = select;
      if (![...offered.options].some((option) => option.value === value)) continue;
      select.replaceChildren(...offered.cloneNode(true).options);
      select.value = value;
    }
    document.getElementById("so-suggestions").replaceWith(fresh.querySelector("#so-suggestions"));
  }

  document.addEventListener("change", ({ target }) => {
    if (!form()?.contains(target)) return;
    const input = target.parentElement.querySelector('input[type="text"]');
    if (target.dataset.picks === "kind") input.setAttribute("list", `so-${target.value}`);
    if (target.dataset.picks === "field") input.setAttribute("list", `so-values-${target.value}`);
    if (target.closest("#so-fields")) offerFields();
  });

  document.addEventListener("input", ({ target }) => {
    if (form()?.contains(target)) form().dataset.unsaved = "";
  });

  addEventListener("beforeunload", (event) => {
    if (!leaving && "unsaved" in form().dataset) event.preventDefault();
  });
})();
