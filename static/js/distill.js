// The desk's pages and its side panel: opening, saving, and keeping your place.

import "./distill-guard.js";
import "./distill-marks.js";
import { openPanel, panel } from "./distill-panel.js";
import "./distill-select.js";

const FIELDS = "input:not([type=checkbox], [type=radio]), textarea, select";
let isStale = false;
let rowInUse = -1;

// A list is drawn again once the panel has closed, so that nothing moves beside someone who is writing.
function refreshDesk() {
  const desk = document.getElementById("desk");
  if (!isStale || panel.querySelector("form")) return;
  isStale = false;
  if (desk) htmx.ajax("GET", desk.dataset.address ?? location.href, { source: desk });
}
document.addEventListener("distilled", () => {
  isStale = true;
  queueMicrotask(refreshDesk);
});
new MutationObserver(refreshDesk).observe(panel, { childList: true });

document.addEventListener("click", (event) => {
  const opener = event.target.closest("a[data-panel]");
  if (opener && !(event.ctrlKey || event.metaKey || event.shiftKey)) {
    event.preventDefault();
    openPanel(opener.href);
  }
  const boxes = event.target.closest("[data-ticks-all]")?.form.querySelectorAll("[type=checkbox]") ?? [];
  const ticks = [...boxes].some((box) => !box.checked);
  for (const box of boxes) box.checked = ticks;
});

document.addEventListener("change", ({ target }) => {
  const form = target.closest("[data-submits-on-change]");
  if (form?.wave && target.name === "project") form.wave.value = "";
  form?.requestSubmit();
});

// A key marked data-row-key acts on the row that has the focus.
document.addEventListener(
  "keydown",
  (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey || event.target.matches(FIELDS)) return;
    const controls = event.target.closest("[data-row]")?.querySelectorAll("[data-row-key]") ?? [];
    const control = [...controls].find((each) => each.dataset.rowKey === event.key);
    if (!control) return;
    event.preventDefault();
    if (!event.repeat) control.click();
  },
  { capture: true },
);

// When the row that had the focus is gone, the one that took its place gets it.
const rows = () => [...document.querySelectorAll("[data-row]")];
document.addEventListener("htmx:beforeSwap", ({ detail }) => {
  if (detail.target.id === "desk") rowInUse = rows().indexOf(document.activeElement.closest("[data-row]"));
});
document.addEventListener("htmx:afterSettle", ({ target }) => {
  if (target.id !== "desk") return;
  if (target.querySelector(".passage")) scrollTo(0, 0);
  // The desk offers the latest step, and `u` must not take back an older one.
  if (target.querySelector("[data-undo]")) {
    for (const older of document.querySelectorAll(".toast:has([data-undo])")) older.remove();
  }
  if (rowInUse >= 0 && document.activeElement === document.body) {
    (rows()[rowInUse] ?? rows().at(-1))?.querySelector("[data-item]").focus();
  }
});

document.addEventListener("htmx:afterRequest", ({ target }) => {
  if (target.matches("[data-undo]")) target.closest(".toast")?.remove();
});
