// The form in the side panel.

export const panel = document.getElementById("panel");
export const addresses = document.querySelector("meta[name=distill]").dataset;

// The forms that were changed and not saved, by the address that opened the panel. Esc must not lose them.
// Each keeps the versions that it began from, so the hub can tell if they are stale.
const unsaved = new Map();
let openedFrom = null;
let returnFocusTo = null;

export async function openPanel(address) {
  if (!panel.contains(document.activeElement)) returnFocusTo = document.activeElement;
  const draft = unsaved.get(address);
  if (draft) restore(draft);
  else await htmx.ajax("GET", address, { source: panel, target: panel, swap: "innerHTML settle:0" });
  openedFrom = address;
}

function restore(form) {
  form.querySelector("[data-draft]").hidden = false;
  panel.replaceChildren(form);
  htmx.process(form);
  const similar = form.querySelector("#similar");
  if (similar) htmx.trigger(similar, "now");
}

function write(field, text) {
  field.value = text;
  field.focus();
  field.dispatchEvent(new Event("input", { bubbles: true }));
}

function startFrom(form, line) {
  form.starter.value = line;
  write(form.text, line);
}

new MutationObserver(() => {
  const field = panel.querySelector("#entry-text");
  if (field) {
    field.focus();
    field.setSelectionRange(field.value.length, field.value.length);
  } else {
    returnFocusTo?.focus({ preventScroll: true });
  }
}).observe(panel, { childList: true });

panel.addEventListener("distilled", () => unsaved.delete(openedFrom));
panel.addEventListener("input", ({ target }) => {
  if (target.form.querySelector("textarea")) unsaved.set(openedFrom, target.form);
});

document.addEventListener("click", ({ target }) => {
  const starter = target.closest("[data-starter]");
  if (starter) startFrom(starter.form, starter.dataset.starter);
  if (target.closest("[data-discards-draft]")) {
    unsaved.delete(openedFrom);
    openPanel(openedFrom);
  }
});

panel.addEventListener("htmx:beforeSwap", ({ detail: { target, requestConfig } }) => {
  if (target.id === "similar") target.dataset.answers = requestConfig.parameters.text;
});

// Enter takes the first entry of a list that answers what is typed. If the list is behind, it is asked for,
// and Enter holds only when a single entry has those words.
async function merge(form) {
  const list = form.querySelector("#similar");
  const isCurrent = () => list.dataset.answers === form.text.value;
  if (!isCurrent()) {
    await new Promise((resolve) => {
      list.addEventListener("htmx:afterSwap", resolve, { once: true });
      htmx.trigger(list, "now");
    });
    if (!isCurrent() || !list.querySelector("[data-certain]")) return;
  }
  list.querySelector(".similar")?.querySelector("[name=merge_into]")?.click();
}

function cycleStarters(form, by) {
  const lines = [...form.querySelectorAll("[data-starter]")].map((each) => each.dataset.starter);
  if (lines.length) startFrom(form, lines.at((lines.indexOf(form.starter.value) + by) % lines.length));
}

document.addEventListener(
  "keydown",
  (event) => {
    const form = event.target.closest(".editor");
    if (!form || event.key === "Escape" || event.isComposing) return;
    // The page's own keys wait until the form is closed.
    event.stopPropagation();
    if (event.key === "Enter" && event.target.matches("textarea, input")) {
      event.preventDefault();
      if (event.repeat) return;
      if (form.elements.merge) return merge(form);
      const another = event.shiftKey && form.querySelector("[name=another]");
      (another || form.querySelector("button:not([type=button])"))?.click();
    } else if (event.altKey && event.target.matches("textarea") && /^Arrow(Up|Down)$/.test(event.key)) {
      event.preventDefault();
      cycleStarters(form, event.key === "ArrowDown" ? 1 : -1);
    }
  },
  { capture: true },
);
