// Runs in a gr.HTML, as `element`. The server draws the regions; this sends actions and keeps unsaved edits.
const root = element.querySelector("[data-panel]");
const region = (name) => root.querySelector(`[data-region="${name}"]`);
const view = { job: "", list: "glossary", search: "", start: 0, version: "" };
// What stands before a job's id in the page's address, for the panels that show one.
const key = { jobs: "job", match: "match", run: "run" }[root.dataset.panel];
const drawn = {};
let latest = 0;
let isActing = false;

const edited = () => [...root.querySelectorAll("[data-row].edited")];
const fieldsOf = (holder) =>
  Object.fromEntries([...(holder?.querySelectorAll("[name]") ?? [])].map((field) => [field.name, field.value]));

function draw(name, html) {
  if (drawn[name] === html) return;
  const unsaved = name === "rows" ? edited().filter((row) => !row.dataset.saving) : [];
  drawn[name] = html;
  region(name).innerHTML = html;
  for (const row of unsaved) {
    region(name).querySelector(`[data-row="${CSS.escape(row.dataset.row)}"]`)?.replaceWith(row);
  }
}

async function send(action, values = {}, file = null) {
  const number = ++latest;
  const request = { ...view, ...values, action };
  const query = new URLSearchParams({ ...request, name: file?.name ?? "" });
  let answer;
  try {
    const response = await fetch(`page/${root.dataset.panel}${file ? `/upload?${query}` : ""}`, {
      method: "POST",
      headers: { "Content-Type": file ? "application/octet-stream" : "application/json", "X-Duiyi-Page": "1" },
      body: file ?? JSON.stringify(request),
    });
    if (response.status === 401 && !edited().length) location.reload(); // the login has ended
    answer = await response.json();
    if (!response.ok) throw new Error(response.status);
  } catch {
    root.classList.add("offline");
    return null;
  }
  root.classList.remove("offline");
  if (action === "refresh" && number !== latest) return null;
  const isTyping = action === "refresh" && region("rows").contains(document.activeElement) && document.activeElement.name;
  if (isTyping) {
    delete answer.regions.rows;
    delete answer.view.version;
  }
  if (answer.view.job !== undefined && answer.view.job !== view.job) {
    history.replaceState(null, "", answer.view.job ? `#${key}=${answer.view.job}` : location.pathname);
  }
  Object.assign(view, answer.view);
  for (const [name, html] of Object.entries(answer.regions)) draw(name, html);
  return answer;
}

async function act(action, values, row = null, file = null) {
  isActing = true;
  root.classList.add("busy");
  if (row) row.dataset.saving = "1";
  delete drawn.rows;
  const answer = await send(action, { ...fieldsOf(row), ...values, row: row?.dataset.row ?? "" }, file);
  if (row?.isConnected) {
    delete row.dataset.saving;
    row.querySelector(".problem").innerHTML = answer?.problem ?? "";
    if (answer && !answer.problem) row.querySelectorAll("input").forEach((field) => (field.value = ""));
  }
  root.classList.remove("busy");
  isActing = false;
}

const shownText = (holder) => holder.querySelector(`.${document.documentElement.dataset.language || "en"}`).textContent;
const mayLeave = () => !edited().length || confirm(shownText(root.querySelector(".unsaved")));

root.addEventListener("click", (event) => {
  if (event.target.closest("a[download]") && !mayLeave()) return event.preventDefault();
  const button = event.target.closest("[data-action]");
  if (!button) return;
  const { action, ...values } = button.dataset;
  const question = button.querySelector(".question");
  if (question && !confirm(shownText(question))) return;
  if (action === "upload") return button.nextElementSibling.click();
  if (action === "show" && !mayLeave()) return;
  act(action, values, button.closest("[data-row]"));
});
root.addEventListener("input", (event) => {
  event.target.closest("tr[data-row]")?.classList.add("edited");
  const chart = event.target.closest(".histogram");
  chart?.style.setProperty("--threshold", event.target.value);
  chart?.querySelector("output").replaceChildren(Number(event.target.value).toFixed(2));
});
root.addEventListener("change", (event) => {
  const field = event.target;
  if (field.type === "search" && mayLeave()) act("show", { search: field.value, start: 0 });
  if (field.type === "range") {
    act("threshold", { value: field.value, start: 0 }).then(() => root.querySelector("[type=range]")?.focus());
  }
  if (field.type === "file" && field.files.length) {
    act("upload", fieldsOf(root.querySelector(".languages-of-list")), null, field.files[0]).then(() => (field.value = ""));
  }
});
root.addEventListener("keydown", (event) => {
  const isSave = event.key === "Enter" && !event.isComposing && (event.ctrlKey || event.metaKey || event.target.tagName === "INPUT");
  if (isSave) event.target.closest("[data-row]")?.querySelector('[data-action="save"]').click();
});

function open() {
  const job = location.hash.match(new RegExp(`^#${key}=(\\w+)$`))?.[1] ?? "";
  if (!job && view.job && location.hash) return; // it is the other panel's
  view.job = job;
  act("show", { job, search: "", start: 0 });
}

async function keepFresh() {
  if (!root.isConnected) return;
  if (root.offsetParent && !document.hidden && !isActing) await send("refresh");
  setTimeout(keepFresh, 800);
}

if (key) window.addEventListener("hashchange", open);
open();
setTimeout(keepFresh, 800);
