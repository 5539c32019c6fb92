// Brings what is shown up to date with new HTML. An element that is still wanted stays the same element, so that it
// keeps its focus, what is being typed into it, and a click that has begun on it.
function morph(holder, html) {
  const wanted = document.createElement("template");
  wanted.innerHTML = html;
  const active = document.activeElement;
  morphChildren(holder, wanted.content);
  if (active?.isConnected && document.activeElement !== active) active.focus({ preventScroll: true }); // it was moved
}

// An element with a key is never turned into one with another: not into another row, nor Cancel into Resume.
function keyOf(node) {
  const { key, row, action, value, option, on } = node.dataset ?? {};
  return [node.nodeName, key, row, action, action && value, option, on].join("|");
}

function morphChildren(holder, wanted) {
  const unused = new Map();
  for (const node of holder.childNodes) {
    if (!unused.has(keyOf(node))) unused.set(keyOf(node), []);
    unused.get(keyOf(node)).push(node);
  }
  const children = [...wanted.childNodes].map((node) => {
    const twin = unused.get(keyOf(node))?.shift();
    if (twin) morphNode(twin, node);
    return twin ?? node;
  });
  [...unused.values()].flat().forEach((node) => node.remove());
  children.forEach((node, at) => holder.childNodes[at] === node || holder.insertBefore(node, holder.childNodes[at] ?? null));
}

function morphNode(node, wanted) {
  if (node.nodeType !== Node.ELEMENT_NODE) {
    if (node.data !== wanted.data) node.data = wanted.data;
    return;
  }
  if (node.isEqualNode(wanted) || node.matches(".problem")) return;
  const isInHand = document.activeElement === (node.closest("select") ?? node) || "draft" in node.dataset;
  const before = [node.defaultValue, node.defaultChecked, node.defaultSelected];
  for (const name of new Set([...node.getAttributeNames(), ...wanted.getAttributeNames()])) {
    const isTheUsers = (name === "open" && node.matches("details")) || (name === "style" && node.matches("textarea"));
    if (isTheUsers || node.getAttribute(name) === wanted.getAttribute(name)) continue;
    wanted.hasAttribute(name) ? node.setAttribute(name, wanted.getAttribute(name)) : node.removeAttribute(name);
  }
  morphChildren(node, wanted);
  if (isInHand) return;
  if (before[0] !== node.defaultValue) node.value = node.defaultValue;
  if (before[1] !== node.defaultChecked) node.checked = node.defaultChecked;
  if (before[2] !== node.defaultSelected) node.selected = node.defaultSelected;
}

// The second click of a double one lands on whatever has taken the place of the first button.
let lastClick = { timeStamp: -Infinity };
addEventListener("input", () => (lastClick = { timeStamp: -Infinity }));
function isRepeat(event) {
  const isSameSpot = Math.hypot(event.clientX - lastClick.clientX, event.clientY - lastClick.clientY) < 5;
  const repeats = event.detail > 1 || (event.detail === 1 && isSameSpot && event.timeStamp - lastClick.timeStamp < 250);
  lastClick = event;
  return repeats;
}
