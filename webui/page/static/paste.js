// Keeps the two boxes of the Paste tab through a reload. Pasted text is not stored on the server, so it stays in this tab.
const box = (name) => document.querySelector(`#paste-${name} textarea`);
const NAMES = ["text", "output"];
let isLeaving = false;

function keep() {
  if (NAMES.every(box)) duiyi.kept.set("paste", isLeaving ? null : NAMES.map((name) => box(name).value));
}

async function restore() {
  await duiyi.known;
  const texts = duiyi.kept.get("paste") ?? [];
  while (!NAMES.every(box)) await new Promise((resolve) => setTimeout(resolve, 100));
  NAMES.forEach((name, at) => {
    if (!texts[at] || box(name).value) return;
    box(name).value = texts[at];
    box(name).dispatchEvent(new Event("input", { bubbles: true }));
  });
  setInterval(keep, 1000);
  addEventListener("pagehide", keep);
  addEventListener("duiyi-logout", () => ((isLeaving = true), keep()));
}

restore();
