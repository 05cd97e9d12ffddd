import { ready, shortcuts, swapLiveParts, whenChanged } from "./deciding.js";

const form = document.getElementById("bulk");
const rows = () => [...form.querySelectorAll(".row")];
const boxes = () => [...form.querySelectorAll(".row input")];
const picked = () => boxes().filter((box) => box.checked);
const current = () => document.activeElement.closest(".row");

function count() {
  const [number, all, badge] = [picked().length, document.getElementById("pick-all"), document.getElementById("picked")];
  if (badge) badge.textContent = number;
  if (!all) return;
  all.checked = number === boxes().length;
  all.indeterminate = number > 0 && !all.checked;
}

function focusRow(index) {
  const row = rows()[Math.max(0, Math.min(index, rows().length - 1))];
  row?.querySelector("a").focus({ preventScroll: true });
  row?.scrollIntoView({ block: "nearest" });
}

// Someone who works from the keyboard comes back to the place where they were.
function keepPlace() {
  const row = current() ?? picked()[0]?.closest(".row");
  if (row) sessionStorage.setItem("signoff:row", rows().indexOf(row));
}

function move(by) {
  focusRow(current() ? rows().indexOf(current()) + by : 0);
  keepPlace();
}

function decide(decision) {
  if (!picked().length) current()?.querySelector("input")?.click();
  if (!picked().length) return;
  keepPlace();
  ready(form.querySelector(`button[value=${decision}]`), { write: decision === "Reject" });
}

form.addEventListener("change", (event) => {
  if (event.target.id === "pick-all") for (const box of boxes()) box.checked = event.target.checked;
  count();
});

shortcuts({
  j: () => move(1),
  k: () => move(-1),
  x: () => current()?.querySelector("input")?.click(),
  "*": () => document.getElementById("pick-all")?.click(),
  a: () => decide("Approve"),
  r: () => decide("Reject"),
  n: () => document.getElementById("next-page")?.click(),
  "/": () => document.getElementById("search")?.select(),
});

whenChanged(
  (message) => message.type === "InboxChanged",
  (fresh) => {
    // A box's value holds the mark of its values, so a task that has changed is no longer selected.
    const before = new Set(picked().map((box) => box.value));
    swapLiveParts(fresh);
    for (const box of boxes()) box.checked = before.has(box.value);
    count();
  },
);

if (matchMedia("(max-width: 44rem)").matches) document.querySelector("#more-filters:not([data-in-use])")?.removeAttribute("open");

const place = sessionStorage.getItem("signoff:row");
if (place !== null && document.querySelector("main > .alert.success")) focusRow(Number(place));
else sessionStorage.removeItem("signoff:row");
count();
