// What has been typed and not saved. The server keeps it for its user, and this tab until the server has it.
duiyi.drafts ??= (() => {
  const PAUSE_MS = 400;
  const RETRY_MS = 3000;
  // Each is by scope, which is a job or a list, and then by name. Null stands for a draft that has been dropped.
  const texts = {};
  let unsent = {};
  let timer;
  let turn = duiyi.known.then(() => {
    unsent = duiyi.kept.get("drafts") ?? {};
    for (const scope in unsent) texts[scope] = { ...unsent[scope] };
    later(0);
  });

  function later(ms) {
    clearTimeout(timer);
    timer = setTimeout(flush, ms);
  }

  async function send(options) {
    for (const [scope, changes] of Object.entries(structuredClone(unsent))) {
      try {
        await duiyi.post("drafts", { scope, changes }, options);
      } catch (error) {
        if (error.status !== 404) return later(RETRY_MS); // otherwise its job is gone
      }
      for (const name in changes) if (unsent[scope]?.[name] === changes[name]) delete unsent[scope][name];
      if (!Object.keys(unsent[scope] ?? {}).length) delete unsent[scope];
      duiyi.kept.set("drafts", unsent);
    }
  }

  // One at a time, so that an older text never lands on a newer one.
  const flush = () => (turn = turn.then(() => send()));

  addEventListener("pagehide", () => send({ keepalive: true }));
  addEventListener("beforeunload", (event) => Object.keys(unsent).length && duiyi.isOffline && event.preventDefault());
  addEventListener("submit", async (event) => {
    if (!event.target.matches(".account")) return;
    event.preventDefault();
    await flush();
    dispatchEvent(new Event("duiyi-logout"));
    event.target.submit();
  });

  return {
    flush,
    get: (scope, name) => texts[scope]?.[name] ?? null,
    count: (scope) => Object.values(texts[scope] ?? {}).filter((text) => text !== null).length,
    // What this tab has typed is newer than what the server has.
    load: (scope, stored) => (texts[scope] = { ...stored, ...texts[scope] }),
    set(scope, name, text) {
      if ((texts[scope]?.[name] ?? null) === text) return;
      (texts[scope] ??= {})[name] = (unsent[scope] ??= {})[name] = text;
      duiyi.kept.set("drafts", unsent);
      later(PAUSE_MS);
    },
  };
})();
