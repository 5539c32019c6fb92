// Runs in a gr.HTML, as `element`. It holds the graph's text and the chosen files; the server changes and draws them.
const root = element.querySelector(".editor");
const region = (name) => root.querySelector(`[data-region="${name}"]`);
const chosen = { file: null, reference: null };
let state = { graph: "", sample: "" };
let turn = Promise.resolve();

const translate = () => root.querySelectorAll("option").forEach((option) => (option.textContent = option.dataset[duiyi.language()]));
new MutationObserver(translate).observe(document.documentElement, { attributeFilter: ["data-language"] });

function keep(graph = state.graph) {
  duiyi.drafts.set("pipeline", "graph", graph || null);
  duiyi.drafts.set("pipeline", "sample", state.sample || null);
}

// Null if the server has not taken it.
async function ask(action, values, files) {
  const edit = { ...state, ...values, action };
  const form = new FormData();
  form.append("edit", JSON.stringify(edit));
  files.forEach((file) => form.append("file", file));
  try {
    return await duiyi.post(`pipelines/${files.length ? "files" : "edit"}`, files.length ? form : edit);
  } catch (error) {
    morph(region("message"), root.querySelector('[data-wording="failed"]').innerHTML);
    if (error.status) region("message").firstChild.append(` ${error.message}`);
    return null;
  }
}

async function exchange(action, values, files) {
  const answer = await ask(action, values, files);
  if (!answer) return;
  const isChanged = answer.state.graph !== state.graph || answer.state.sample !== state.sample;
  state = answer.state;
  if (isChanged) keep();
  for (const [name, html] of Object.entries(answer.regions)) morph(region(name), html);
  translate();
  if (answer.job) location.hash = `#run=${answer.job}`;
}

// One at a time, since each starts from the text that the last one left.
function send(action, values = {}, files = []) {
  root.classList.toggle("busy", files.length > 0 || action === "run");
  turn = turn.then(() => exchange(action, values, files)).finally(() => root.classList.remove("busy"));
}

async function restore() {
  let answer;
  while (!(answer = await ask("restore", {}, []))) await new Promise((resolve) => setTimeout(resolve, 2000));
  duiyi.drafts.load("pipeline", answer.drafts);
  for (const name of ["graph", "sample"]) state[name] = duiyi.drafts.get("pipeline", name) ?? "";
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

root.addEventListener("click", (event) => {
  const button = event.target.closest("button");
  if (!button || isRepeat(event)) return;
  const { action = "select", ...values } = button.dataset;
  const question = button.querySelector(`.question .${duiyi.language()}`);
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
    send(picks, {}, [(chosen[picks] = field.files[0])]);
    field.value = "";
  }
  if (option) send("set", { option, value: valueOf(field) });
  if (field.matches(".header")) send("header", { header_row: field.value }, state.sample ? [] : [chosen.file]);
  if (target) send("connect", { target, when, value: field.value });
  if (field.matches("textarea")) send("type", { graph: field.value });
  if (field.matches(".add") && field.value) {
    send("add", { option: field.value });
    field.value = "";
  }
});
root.addEventListener("input", (event) => event.target.matches("textarea") && keep(event.target.value));
turn = restore();
send("show");
