// Keeps the bell's count, and the notifications page, up to date. A live event is only a hint to fetch again.
(() => {
  const bell = document.querySelector(".bell");
  const count = bell.querySelector(".bell-count");
  let timer = null;

  async function refresh() {
    const reply = await fetch(bell.dataset.countUrl);
    if (!reply.ok) return;
    const { unread } = await reply.json();
    count.hidden = !unread;
    count.firstElementChild.textContent = unread > 99 ? "99+" : unread;

    const list = document.querySelector("[data-live-notices]");
    // Replacing the list would take the focus from somebody who is going through it by keyboard.
    if (!list || list.contains(document.activeElement)) return;
    const page = new DOMParser().parseFromString(await (await fetch(bell.href)).text(), "text/html");
    list.replaceWith(page.querySelector("[data-live-notices]") ?? list);
  }

  document.addEventListener("signoff:live", ({ detail }) => {
    if (timer || ["ExecutionCreated", "ExecutionUpdated", "JobUpdated"].includes(detail?.type)) return;
    timer = setTimeout(() => {
      timer = null;
      // When the network is down, the reconnect brings another event.
      refresh().catch(() => {});
    }, 200);
  });
})();
