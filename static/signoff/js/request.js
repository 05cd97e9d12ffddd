import { ready, shortcuts, swapLiveParts, whenChanged } from "./deciding.js";

const { instance, here, shown } = document.getElementById("request").dataset;
const vote = (decision) => document.querySelector(`.panel button[name=decision][value=${decision}]`);

// After a stale decision the page is about a newer task than its address.
history.replaceState(null, "", here + location.hash);

shortcuts({
  a: () => ready(vote("Approve")),
  r: () => ready(vote("Reject"), { write: true }),
  c: () => document.getElementById("remark").focus(),
  u: () => document.getElementById("back").click(),
});

// Without scrolling, so that the values are still read first.
ready(document.querySelector("[data-ready]"), { scroll: false });

// The history follows by itself. The values and buttons never change under the reader's hand.
whenChanged(
  (message) => message.instance === instance,
  (fresh) => {
    swapLiveParts(fresh);
    document.getElementById("outdated").hidden = fresh.getElementById("request").dataset.shown === shown;
  },
);
