// The keys of the review workbench. It runs after panel.js, in the same scope.
const boxes = () => [...root.querySelectorAll(".review tr[data-row] textarea")];
// The rows that were saved here, the latest last.
const savedRows = [];

async function goOn(box, step) {
  let next = boxes()[boxes().indexOf(box) + step];
  const pager = root.querySelector(`.review .pager [data-key="${step > 0 ? "next" : "previous"}"]`);
  if (!next && pager && (await turn) !== false) {
    await act("show", { start: root.querySelector(`.review .pager [data-key="${pager.dataset.key}"]`)?.dataset.start ?? 0 });
    next = boxes().at(step > 0 ? 0 : -1);
  }
  next?.focus({ preventScroll: true });
  next?.setSelectionRange(next.value.length, next.value.length);
  next?.closest("tr").scrollIntoView({ block: "center" });
}

function undoLatest(row) {
  const isSaved = (candidate) => candidate?.isConnected && candidate.matches(".saving, :has([data-action=undo])");
  while (!isSaved(row) && savedRows.length) row = savedRows.pop();
  if (!isSaved(row)) return;
  act("undo", {}, row);
  row.querySelector("textarea").focus();
}

root.addEventListener("keydown", (event) => {
  const box = event.target.closest(".review textarea");
  const row = box?.closest("tr");
  const keys = `${event.ctrlKey || event.metaKey ? "Ctrl+" : ""}${event.altKey ? "Alt+" : ""}${event.code.replace("Numpad", "")}`;
  const handlers = {
    "Ctrl+Enter": box && (() => (savedRows.push(row), act("save", {}, row), goOn(box, 1))),
    "Alt+ArrowDown": !event.target.matches("select") && (() => goOn(box, 1)),
    "Alt+ArrowUp": box && (() => goOn(box, -1)),
    "Alt+KeyZ": () => undoLatest(row),
    "Alt+KeyS": () => root.querySelector("[type=search]")?.focus(),
    "Alt+KeyM": () => region("offer").querySelector("summary, input")?.focus(),
  };
  if (event.isComposing || !handlers[keys] || !root.querySelector(".review")) return;
  event.preventDefault();
  if (!event.repeat || keys.includes("Arrow")) handlers[keys]();
});
