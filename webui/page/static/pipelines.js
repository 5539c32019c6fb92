// Runs in a gr.HTML, as `element`. It holds the graph's text and the chosen files; the server changes and draws them.
const root = element.querySelector(".editor");
const region = (name) => root.querySelector(`[data-region="${name}"]`);
const KEPT = "duiyi-pipeline";
const chosen = { file: null, reference: null };
const drawn = {};
let state = { graph: "", sample: "" };
let turn = Promise.resolve();
let released = Promise.resolve();
try {
  Object.assign(state, JSON.parse(sessionStorage.getItem(KEPT)));
} catch {}

const language = () => document.documentElement.dataset.language || "en";
const translate = () => root.querySelectorAll("option").forEach((own) => (own.textContent = own.dataset[language()]));
new MutationObserver(translate).observe(document.documentElement, { attributeFilter: ["data-language"] });

function draw(name, html) {
  if (drawn[name] === html) return;
  const holder = region(name);
  const wasOpen = holder.querySelector("details")?.open;
  const before = holder.querySelector(".form-of")?.dataset.node;
  // Somebody who has moved on to another field keeps their place in it, and what they have typed.
  const active = holder.contains(document.activeElement) ? document.activeElement : null;
  const field = active?.closest("[data-option]");
  holder.innerHTML = drawn[name] = html;
  if (before !== holder.querySelector(".form-of")?.dataset.node && !field) return;
  if (wasOpen) holder.querySelector("details")?.setAttribute("open", "");
  const twin = field && holder.querySelector(`[data-option="${CSS.escape(field.dataset.option)}"]`);
  if (twin?.type === "text" && active.value !== active.defaultValue && active.dataset.sent !== active.value) twin.replaceWith(active);
  const kept = active?.isConnected ? active : (twin?.querySelector(`input[value="${CSS.escape(active.value)}"]`) ?? twin);
  kept?.focus();
}

async function exchange(action, values, files) {
  const edit = JSON.stringify({ ...state, ...values, action });
  const form = new FormData();
  form.append("edit", edit);
  files.forEach((file) => form.append("file", file));
  let answer;
  try {
    const response = await fetch(`page/pipelines/${files.length ? "files" : "edit"}`, {
      method: "POST",
      headers: { "X-Duiyi-Page": "1", ...(files.length ? {} : { "Content-Type": "application/json" }) },
      body: files.length ? form : edit,
    });
    if (response.status === 401) location.reload(); // the login has ended
    if (!response.ok) return void refuse(await response.text());
    answer = await response.json();
  } catch {
    return root.classList.add("offline");
  }
  root.classList.remove("offline");
  state = answer.state;
  sessionStorage.setItem(KEPT, JSON.stringify({ graph: state.graph, sample: state.sample }));
  await released; // a button that is replaced while it is pressed gets no click
  for (const [name, html] of Object.entries(answer.regions)) draw(name, html);
  translate();
  if (answer.job) location.hash = `#run=${answer.job}`;
}

function refuse(text) {
  draw("message", '<div class="notice error" role="alert"></div>');
  region("message").firstChild.textContent = text.slice(0, 300);
  delete drawn.message;
}

// One at a time, since each starts from the text that the last one left.
function send(action, values = {}, files = []) {
  root.classList.toggle("busy", files.length > 0 || action === "run");
  turn = turn.then(() => exchange(action, values, files)).finally(() => root.classList.remove("busy"));
}

function save() {
  const url = URL.createObjectURL(new Blob([state.graph], { type: "application/yaml" }));
  Object.assign(document.createElement("a"), { href: url, download: "pipeline.yaml" }).click();
  URL.revokeObjectURL(url);
}

function valueOf(field) {
  const kind = field.dataset.kind;
  if (kind === "switch") return String(field.checked);
  if (kind === "boxes") return [...field.querySelectorAll(":checked")].map((box) => box.value);
  return kind === "texts" ? field.value.split(/[,，、]/).map((own) => own.trim()).filter(Boolean) : field.value;
}

root.addEventListener("pointerdown", (event) => {
  if (!event.target.closest("button, summary")) return;
  released = new Promise((resolve) => {
    for (const end of ["pointerup", "pointercancel"]) addEventListener(end, () => setTimeout(resolve), { once: true });
  });
});
root.addEventListener("click", (event) => {
  const button = event.target.closest("button");
  if (!button) return;
  const { action = "select", ...values } = button.dataset;
  const question = button.querySelector(`.question .${language()}`);
  if (question && !confirm(question.textContent)) return;
  if (action === "pick") return root.querySelector(`input[data-picks="${values.picks}"]`).click();
  if (action === "save") return turn.then(save);
  for (const field of action === "connect" ? button.parentElement.querySelectorAll("select") : []) values[field.name] = field.value;
  const reference = root.querySelector('button[data-picks="reference"]') && chosen.reference;
  send(action, values, action === "run" ? [!state.sample && chosen.file, reference].filter(Boolean) : []);
});
root.addEventListener("change", (event) => {
  const field = event.target.closest("[data-option]") ?? event.target;
  const { picks, option, target, when } = field.dataset;
  if (picks && field.files.length) {
    const file = (chosen[picks] = field.files[0]);
    picks === "reference" ? send("show", { reference: file.name }) : send(picks, {}, [file]);
    field.value = "";
  }
  if (option) {
    field.dataset.sent = field.value;
    send("set", { option, value: valueOf(field) });
  }
  if (target) send("connect", { target, when, value: field.value });
  if (field.matches("textarea")) send("type", { graph: field.value });
  if (field.matches(".add") && field.value) send("add", { option: field.value });
});
send("show");
