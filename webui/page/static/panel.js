// Runs in a gr.HTML, as `element`. The server draws the regions; this sends actions, and lays drafts over the fields.
const REFRESH_MS = 800;
const root = element.querySelector("[data-panel]");
const region = (name) => root.querySelector(`[data-region="${name}"]`);
const wording = (name) => root.querySelector(`[data-wording="${name}"]`);
// What stands before a job's id in the page's address, for the panels that show one, and what may follow it.
const key = { jobs: "job", match: "match", run: "run" }[root.dataset.panel];
const PLACE = { search: "", state: "", code: "", file: 0, language: "", start: 0, page: 0 };
const view = { job: "", list: "glossary", version: "", shown: [], ...PLACE };
const saving = new Set();
let focusedRow = "";
// Once somebody works on the rows that are shown, those stay, in their order.
let isPinned = false;
let turn = Promise.resolve();
let waiting = 0;
let actions = 0;
// The file whose import is being previewed.
let importedFile = null;

const scopeOf = (inner) => inner?.closest("[data-scope]")?.dataset.scope ?? "";
const fieldsOf = (holder) =>
  Object.fromEntries([...(holder?.querySelectorAll("[name]") ?? [])].map((field) => [field.name, field.value]));

function showDrafts() {
  for (const field of root.querySelectorAll("[data-draft]")) {
    const [scope, name] = [scopeOf(field), field.dataset.draft];
    if (duiyi.drafts.get(scope, name) === field.defaultValue && !saving.has(field)) duiyi.drafts.set(scope, name, null);
    const text = duiyi.drafts.get(scope, name) ?? field.defaultValue;
    if (field.value !== text) field.value = text;
  }
  for (const row of root.querySelectorAll("tr[data-row]")) {
    const fields = [...row.querySelectorAll("[data-draft]")];
    row.classList.toggle("edited", fields.some((field) => field.value !== field.defaultValue));
    row.classList.toggle("saving", fields.some((field) => saving.has(field)));
  }
}

function writePlace() {
  if (!key || !root.offsetParent || (!view.job && !location.hash.startsWith(`#${key}=`))) return;
  const chosen = Object.keys(PLACE).filter((name) => view[name]).map((name) => [name, view[name]]);
  const place = new URLSearchParams([[key, view.job], ...chosen, ...(focusedRow ? [["row", focusedRow]] : [])]);
  const address = view.job ? `#${place}` : `#tab=${key === "run" ? "pipelines" : root.dataset.panel}`;
  if (address !== location.hash) history.replaceState(null, "", address);
}

function take(answer) {
  Object.assign(view, answer.view);
  for (const [scope, texts] of Object.entries(answer.drafts)) duiyi.drafts.load(scope, texts);
  for (const [name, html] of Object.entries(answer.regions)) morph(region(name), html);
  showDrafts();
  writePlace();
}

// Null if the server has not taken it.
async function ask(action, values = {}, file = null) {
  const request = { ...view, shown: isPinned ? view.shown : [], ...values, action };
  try {
    const { shown, ...plain } = request;
    const query = file && new URLSearchParams({ ...plain, name: file.name });
    return await duiyi.post(root.dataset.panel + (file ? `/upload?${query}` : ""), file ?? request);
  } catch {
    if (action !== "refresh") morph(region("message"), wording("failed").innerHTML);
    return null;
  }
}

// Actions go one after another, each with the values, the row and the job that it had when it was made.
function act(action, given = {}, row = null, file = null) {
  const values = { ...fieldsOf(row), row: row?.dataset.row ?? "", ...given };
  if (key && row) values.on = scopeOf(row);
  else if (row) values.list = scopeOf(row);
  const fields = action === "save" ? [...(row?.querySelectorAll("[data-draft]") ?? [])] : [];
  const sent = fields.map((field) => [scopeOf(field), field.dataset.draft, field.value]);
  fields.forEach((field) => saving.add(field));
  showDrafts();
  actions++;
  root.classList.toggle("busy", ++waiting > 0);
  return (turn = turn.then(async () => {
    const isPinning = !["show", "upload", "retry", "resume", "example"].includes(action);
    if (!(isPinned = isPinning)) focusedRow = given.focus ?? "";
    if (values.state === "draft") await duiyi.drafts.flush();
    let answer = await ask(action, values, file);
    if (answer?.question && confirm(answer.question[duiyi.language()])) answer = await ask(action, { ...values, is_sure: true }, file);
    const isDone = answer && !answer.problem && !answer.question;
    for (const [scope, name, text] of isDone ? sent : []) {
      if (duiyi.drafts.get(scope, name) === text) duiyi.drafts.set(scope, name, null);
    }
    fields.forEach((field) => saving.delete(field));
    const problem = row?.querySelector(".problem");
    if (problem) problem.innerHTML = answer?.problem ?? "";
    answer ? take(answer) : showDrafts();
    root.classList.toggle("busy", --waiting > 0);
    return isDone;
  }));
}

function discard(row) {
  for (const field of row.querySelectorAll("[data-draft]")) duiyi.drafts.set(scopeOf(field), field.dataset.draft, null);
  row.querySelector(".problem").innerHTML = "";
  showDrafts();
}

const sendUpload = (action) => act(action, fieldsOf(root.querySelector(".importing")), null, importedFile);

root.addEventListener("click", (event) => {
  const link = event.target.closest("a[download]");
  if (link && duiyi.drafts.count(view.job || view.list) && !confirm(duiyi.textOf(wording("unsaved")))) event.preventDefault();
  const button = event.target.closest("[data-action]");
  if (!button) return;
  const { action, ...values } = button.dataset;
  if (action !== "show" && isRepeat(event)) return;
  const [question, row] = [button.querySelector(".question"), button.closest("[data-row]")];
  if (question && !confirm(duiyi.textOf(question))) return;
  if (action === "upload") return button.nextElementSibling.click();
  if (action === "import") return sendUpload("import");
  if (action === "close") return button.closest("[data-region]").replaceChildren();
  if (action === "discard") return discard(row);
  if (action === "mend") values.rows = [...row.querySelectorAll(":checked")].map((box) => box.value);
  if ("rows" in button.dataset) values.rows = button.dataset.rows.split(" ");
  if (action === "undo" && row) discard(row);
  // The button is about to go, and the keyboard should stay in its row.
  if (["save", "undo"].includes(action)) row?.querySelector("textarea")?.focus({ preventScroll: true });
  const done = act(action, "job" in values ? { ...PLACE, ...values } : values, row);
  if (values.focus) done.then(() => root.querySelector(`[data-row="${CSS.escape(values.focus)}"] textarea`)?.focus());
});
root.addEventListener("input", (event) => {
  const field = event.target;
  if (field.dataset.draft) {
    duiyi.drafts.set(scopeOf(field), field.dataset.draft, field.value);
    showDrafts();
  }
  const chart = field.closest(".histogram");
  chart?.style.setProperty("--threshold", field.value);
  chart?.querySelector("output").replaceChildren(Number(field.value).toFixed(2));
});
root.addEventListener("change", (event) => {
  const field = event.target;
  if (field.dataset.filter) act("show", { [field.dataset.filter]: field.value, start: 0 });
  if (field.type === "range") act("threshold", { value: field.value, start: 0 });
  if (field.closest(".importing")) sendUpload("upload");
  if (field.type === "file" && field.files.length) {
    importedFile = field.files[0];
    act("upload", {}, null, importedFile).then(() => (field.value = ""));
  }
});
root.addEventListener("focusin", (event) => {
  const row = event.target.closest(".review tr[data-row]");
  if (row) [isPinned, focusedRow] = [true, row.dataset.row];
  if (row) writePlace();
});
root.addEventListener("keydown", (event) => {
  const isSave = event.key === "Enter" && (event.ctrlKey || event.metaKey || event.target.matches("input[name]"));
  if (!isSave || event.isComposing || event.target.closest(".review")) return;
  event.preventDefault();
  event.target.closest("[data-row]")?.querySelector('[data-action="save"], [data-action="term"]')?.click();
});

async function open({ hash }) {
  const place = new URLSearchParams(hash.slice(1));
  const job = (key && place.get(key)?.match(/^\w+$/)?.[0]) || "";
  if (!job && view.job && hash) return; // it is another panel's
  const read = (name) => (typeof PLACE[name] === "number" ? Math.max(parseInt(place.get(name)) || 0, 0) : place.get(name) ?? "");
  const values = job ? Object.fromEntries(Object.keys(PLACE).map((name) => [name, read(name)])) : PLACE;
  const focus = (job && place.get("row")) || "";
  if (!job) return act("show", { job, ...values });
  await act("show", { job, ...values, focus });
  root.querySelector(`[data-row="${CSS.escape(focus)}"] textarea`)?.focus();
}

async function keepFresh() {
  if (!root.isConnected) return;
  if (root.offsetParent && !document.hidden && !waiting) {
    const [before, wasPinned] = [actions, isPinned];
    const answer = await ask("refresh");
    if (answer && before === actions && wasPinned === isPinned) take(answer);
  }
  setTimeout(keepFresh, REFRESH_MS);
}

// By the time of the event, a refresh may have written its own place into the address.
if (key) addEventListener("hashchange", (event) => open(new URL(event.newURL)));
open(location);
setTimeout(keepFresh, REFRESH_MS);
