// Follows the companies in <meta name="signoff-live" content="slug,…" data-path="/ws/workflow/">, and passes each
// live event on as the `detail` of a "signoff:live" event on the document. Events that fell in a gap are lost, so
// {type: "Reconnected"} tells the page to fetch again. <html data-live> is "on" while events arrive.
(() => {
  "use strict";

  const meta = document.querySelector('meta[name="signoff-live"]');
  const companies = (meta?.content ?? "").split(",").map((slug) => slug.trim()).filter(Boolean);
  if (!companies.length) return;

  const address = new URL(meta.dataset.path || "/ws/workflow/", location.href);
  address.protocol = location.protocol === "https:" ? "wss:" : "ws:";
  const tell = (detail) => document.dispatchEvent(new CustomEvent("signoff:live", { detail }));

  let socket = null;
  let timer = 0;
  let failures = 0;
  let missed = false;

  function connect() {
    clearTimeout(timer);
    if (socket) return;
    let unanswered = companies.length;
    socket = new WebSocket(address);
    socket.onopen = () => companies.forEach((subscribe) => socket.send(JSON.stringify({ subscribe })));
    socket.onmessage = ({ data }) => {
      const message = JSON.parse(data);
      if (message.type !== "Subscribed" && message.type !== "Refused") {
        tell(message);
      } else if (--unanswered === 0) {
        failures = 0;
        document.documentElement.dataset.live = "on";
        if (missed) tell({ type: "Reconnected" });
      }
    };
    socket.onclose = () => {
      drop();
      // Spread out, so that a restarted server does not meet all its pages at once.
      timer = setTimeout(connect, Math.min(30000, 500 * 2 ** failures++) * (0.5 + Math.random() / 2));
    };
  }

  function drop() {
    clearTimeout(timer);
    if (socket) {
      socket.onopen = socket.onmessage = socket.onclose = null;
      socket.close();
    }
    socket = null;
    missed = true;
    document.documentElement.dataset.live = "off";
  }

  // An open socket would keep the page out of the browser's back-forward cache.
  addEventListener("pagehide", drop);
  addEventListener("pageshow", connect);
  addEventListener("online", connect);
  document.addEventListener("visibilitychange", () => document.hidden || connect());
  connect();
})();
