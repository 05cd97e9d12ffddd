// Shows how far an export is. Without this, its link is a plain download.
"use strict";

const STALLED_MS = 60_000;
const panel = document.querySelector("[data-progress]");

async function download(link) {
  const row = panel.querySelector("template").content.firstElementChild.cloneNode(true);
  const [bar, text] = row.children;
  const say = (state) => (text.textContent = `${link.textContent}: ${panel.dataset[state].replace("{}", bar.value)}`);
  const ask = async (query, options) => (await fetch(panel.dataset.progress + query, options)).json();
  const file = Object.assign(document.createElement("a"), { href: link.href, download: "" });
  let key;
  try {
    ({ key } = await ask("", { method: "POST", body: new FormData(panel) }));
    file.search += `&watch=${key}`;
  } finally {
    file.click();
  }
  panel.append(row);
  for (let moved = Date.now(); ; await new Promise((resume) => setTimeout(resume, 1000))) {
    const { percent, ended } = await ask(`?watch=${key}`).catch(() => ({ percent: bar.value }));
    if (percent !== bar.value) moved = Date.now();
    bar.value = percent;
    say(ended ? "ended" : Date.now() - moved > STALLED_MS ? "stalled" : "running");
    if (ended) return;
  }
}

for (const link of document.querySelectorAll("[data-export]")) {
  link.addEventListener("click", (event) => {
    event.preventDefault();
    download(link);
  });
}
