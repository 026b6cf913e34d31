// An element with data-key="x" or data-key="g x" is clicked, or focused if it is a field, by those keys.
// j and k move through the links marked data-item. The sheet lists whatever the page holds.

const SEQUENCE_MILLISECONDS = 1200;
const FIELDS = "input:not([type=checkbox], [type=radio]), textarea, select, [contenteditable]";
let prefix = "";
let prefixTimer;

// Of two elements with one key the later wins, so a page overrides the shell and the panel a page.
function bindings() {
  const elements = document.querySelectorAll("[data-key]:not(:disabled)");
  return new Map([...elements].map((element) => [element.dataset.key, element]));
}

function step(by) {
  const items = [...document.querySelectorAll("[data-item]")];
  const position = items.indexOf(document.activeElement.closest("[data-item]"));
  items[position < 0 ? 0 : position + by]?.focus();
}

document.addEventListener("keydown", (event) => {
  const isAltGraph = event.getModifierState?.("AltGraph");
  if (!isAltGraph && (event.ctrlKey || event.metaKey || event.altKey)) return;
  if (event.defaultPrevented || event.key === "Shift" || document.querySelector("dialog[open]")) return;
  if (event.target.closest(FIELDS)) {
    if (event.key === "Escape") {
      // The browser would also empty a search field.
      if (event.target.type === "search") event.preventDefault();
      event.target.blur();
    }
    if (event.key === "ArrowDown" && event.target.matches("[data-key=f]")) {
      event.preventDefault();
      step(1);
    }
    return;
  }
  const keys = prefix + event.key;
  const bound = bindings();
  const element = bound.get(keys);
  prefix = "";
  clearTimeout(prefixTimer);
  if (element) {
    event.preventDefault();
    if (element.matches(FIELDS)) element.focus();
    else if (!event.repeat) element.click();
  } else if (keys === "j" || keys === "k") {
    step(keys === "j" ? 1 : -1);
  } else if ([...bound.keys()].some((one) => one.startsWith(`${keys} `))) {
    prefix = `${keys} `;
    prefixTimer = setTimeout(() => (prefix = ""), SEQUENCE_MILLISECONDS);
  }
});

function labelOf(element) {
  const copy = element.cloneNode(true);
  for (const extra of copy.querySelectorAll("kbd, .count")) extra.remove();
  return element.dataset.keyLabel ?? element.getAttribute("aria-label") ?? copy.textContent.trim();
}

function make(tag, ...children) {
  const element = document.createElement(tag);
  element.append(...children);
  return element;
}

document.querySelector("[data-opens=shortcuts]")?.addEventListener("click", () => {
  const rows = [...bindings()].map(([keys, element]) => [labelOf(element), keys]);
  if (document.querySelector("[data-item]")) rows.push(["Next item", "j"], ["Previous item", "k"]);
  const cells = rows.flatMap(([label, keys]) => [
    make("dt", label),
    make("dd", ...keys.split(" ").map((key) => make("kbd", key))),
  ]);
  document.querySelector(".shortcuts").replaceChildren(...cells);
});
