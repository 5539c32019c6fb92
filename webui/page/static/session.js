// What all of the page's scripts share: whose page it is, and asking the server. It is set up once.
window.duiyi ??= (() => {
  const BEAT_MS = 2000;
  let user;
  let meet;
  const known = new Promise((resolve) => (meet = resolve));

  function askForLogin() {
    // The next person at this screen must not see these rows.
    document.body.replaceChildren();
    location.replace(`login${location.hash}`);
    return new Promise(() => {});
  }

  // It throws if the server cannot be reached, or refuses.
  async function exchange(path, body, options = {}) {
    const isJson = !(body instanceof Blob || body instanceof FormData);
    const headers = { "X-Duiyi-Page": "1" };
    if (isJson) headers["Content-Type"] = "application/json";
    if (user !== undefined) headers["X-Duiyi-User"] = encodeURIComponent(user);
    const request = { method: "POST", headers, body: isJson ? JSON.stringify(body) : body, ...options };
    const response = await fetch(`page/${path}`, request).catch(() => null);
    // A proxy answers for a server that is away.
    duiyi.isOffline = !response || [502, 504].includes(response.status);
    document.documentElement.classList.toggle("offline", duiyi.isOffline);
    if (!response) throw new Error("The server does not answer.");
    if (response.status === 401) return askForLogin();
    if (!response.ok) throw Object.assign(new Error((await response.text()).slice(0, 300)), { status: response.status });
    return response.json();
  }

  async function beat() {
    if (user === undefined || !document.hidden) {
      const state = await exchange("state", {}).catch(() => null);
      if (state) {
        meet((user ??= state.user));
        dispatchEvent(new CustomEvent("duiyi-state", { detail: state }));
      }
    }
    setTimeout(beat, BEAT_MS);
  }

  // What this tab keeps for its user alone. A full or forbidden storage only means that less survives a reload.
  const kept = {
    get(name) {
      try {
        return JSON.parse(sessionStorage.getItem(`duiyi-${name}:${user}`));
      } catch {
        return null;
      }
    },
    set(name, value) {
      try {
        sessionStorage.setItem(`duiyi-${name}:${user}`, JSON.stringify(value));
      } catch {}
    },
  };

  // So that a reload or a login comes back to the same tab. A panel that shows a job then adds its own place.
  addEventListener("click", (event) => {
    const tab = event.target.closest?.("[role=tab]")?.dataset.tabId;
    if (/^[a-z]+$/.test(tab ?? "")) history.replaceState(null, "", `#tab=${tab}`);
  });
  beat();

  return {
    known,
    kept,
    post: async (...request) => (await known, exchange(...request)),
    language: () => document.documentElement.dataset.language || "en",
    // Of an element that holds a text in both languages.
    textOf: (holder) => (holder.querySelector(`.${duiyi.language()}`) ?? holder).textContent,
  };
})();
