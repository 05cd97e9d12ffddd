// Turns web push on and off for this browser.
(async () => {
  if (!("serviceWorker" in navigator && "PushManager" in window)) return;
  const card = document.getElementById("push");
  const { key, url, removalUrl, worker } = card.dataset;
  const [on, off] = card.querySelectorAll("[data-turn]");
  const error = card.querySelector(".error");

  const current = async () => (await navigator.serviceWorker.getRegistration(worker))?.pushManager.getSubscription();

  async function post(address, data) {
    const token = document.querySelector("[name=csrfmiddlewaretoken]").value;
    const headers = { "Content-Type": "application/json", "X-CSRFToken": token };
    const reply = await fetch(address, { method: "POST", headers, body: JSON.stringify(data) });
    if (!reply.ok) throw new Error(reply.statusText);
  }

  async function turnOn() {
    // Safari asks only while the click is fresh.
    await Notification.requestPermission();
    const registration = await navigator.serviceWorker.register(worker);
    const starting = registration.installing ?? registration.waiting;
    while (!registration.active && starting.state !== "redundant") {
      await new Promise((changed) => starting.addEventListener("statechange", changed, { once: true }));
    }
    await post(url, await registration.pushManager.subscribe({ userVisibleOnly: true, applicationServerKey: key }));
  }

  async function turnOff() {
    const subscription = await current();
    if (!subscription) return;
    await post(removalUrl, { endpoint: subscription.endpoint });
    await subscription.unsubscribe();
  }

  function show(isOn) {
    on.hidden = isOn;
    off.hidden = !isOn;
  }

  for (const [button, act, other] of [[on, turnOn, off], [off, turnOff, on]]) {
    button.addEventListener("click", async () => {
      try {
        await act();
        show(button === on);
        error.hidden = true;
        other.focus();
      } catch {
        error.hidden = false;
      }
    });
  }

  // The browser's subscription may be that of somebody who signed in here before.
  show(JSON.parse(document.getElementById("push-endpoints").textContent).includes((await current())?.endpoint));
  card.hidden = false;
})();
