// Gives names to the controls that Django's admin leaves without one for a screen reader.
"use strict";

function nameControls() {
  const labelOf = (control) => control.closest(".flex-container, .form-row")?.querySelector("label, legend")?.textContent ?? "";
  for (const box of document.querySelectorAll(".select2-selection, .select2-selection__rendered")) {
    box.setAttribute("aria-label", labelOf(box));
  }
  // "Date:" and "Time:" are bare text before the inputs.
  for (const input of document.querySelectorAll(".datetime > input")) {
    input.setAttribute("aria-label", `${labelOf(input)} ${input.previousSibling.textContent.trim()}`);
  }
  const icon = document.querySelector('label[for="searchbar"] img');
  icon?.parentNode.control.setAttribute("aria-label", icon.alt);
}

// jQuery makes the autocomplete boxes in its own time, which may be after the page has loaded.
addEventListener("load", () => (window.django?.jQuery ?? setTimeout)(nameControls));
