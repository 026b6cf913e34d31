// Keeps a key or a click from landing on something that the person has not seen.

const DOUBLE_CLICK_MILLISECONDS = 1000;
const STILL_PIXELS = 5;
const TYPING = "input:not([type=checkbox], [type=radio]), textarea, select";
const CONTROLS = "#desk :is(button, [data-panel]), .distil-hint";

// The requests that will draw the desk or the panel anew.
const underWay = new Set();
let waitingKey = null;
let lastClick = null;
let redrawnAt = 0;

const openerFor = (key) => [...document.querySelectorAll("#desk [data-panel]")].find((one) => one.dataset.key === key);

document.addEventListener("htmx:beforeSend", ({ detail: { xhr, target } }) => {
  if (!target.matches("#desk, #panel, [data-undo]")) return;
  underWay.add(xhr);
  // By then a save or an undo has asked for the desk.
  xhr.addEventListener("loadend", () => {
    underWay.delete(xhr);
    if (underWay.size) return;
    const key = waitingKey;
    waitingKey = null;
    if (key && !document.querySelector("#panel form")) openerFor(key)?.click();
  });
});

// A verdict that is pressed too soon is dropped. A key that only opens the panel waits for the next item,
// since what follows it is typed text.
addEventListener(
  "keydown",
  (event) => {
    const isElsewhere = event.target.matches(TYPING) && !event.target.closest("#panel");
    const acts = (event.key.length === 1 || event.key === "Enter") && !(event.ctrlKey || event.metaKey);
    const isHeld = event.repeat && event.key === "Enter" && event.target.closest(CONTROLS);
    if (!isHeld && !(underWay.size && acts && !isElsewhere)) return;
    event.preventDefault();
    event.stopImmediatePropagation();
    if (openerFor(event.key)) waitingKey ??= event.key;
  },
  { capture: true },
);

document.addEventListener("htmx:afterSwap", ({ target }) => {
  if (target.id === "desk") redrawnAt = performance.now();
});

// The second half of a double click finds the next item under a pointer that has not moved.
addEventListener(
  "click",
  (event) => {
    const isStill =
      event.detail > 0 && lastClick && Math.hypot(event.x - lastClick.x, event.y - lastClick.y) < STILL_PIXELS;
    const isSecondHalf =
      isStill && redrawnAt > lastClick.timeStamp && event.timeStamp - redrawnAt < DOUBLE_CLICK_MILLISECONDS;
    if (event.target.closest(CONTROLS) && (underWay.size || isSecondHalf)) {
      event.preventDefault();
      event.stopImmediatePropagation();
    } else if (event.detail > 0) {
      lastClick = event;
    }
  },
  { capture: true },
);
