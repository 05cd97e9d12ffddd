// A box that ticks all the others of its form. The pages work without it.
"use strict";

for (const all of document.querySelectorAll("[data-ticks]")) {
  const boxes = [...all.form.querySelectorAll(`[type=checkbox][name=${all.dataset.ticks}]`)];
  const follow = () => (all.checked = boxes.every((box) => box.checked));
  all.hidden = boxes.length < 2;
  all.addEventListener("change", () => boxes.forEach((box) => (box.checked = all.checked)));
  all.form.addEventListener("change", follow);
  follow();
}
