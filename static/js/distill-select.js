// `d` distils what is selected. With nothing selected, it lets the keyboard choose lines first.
// Stored text lies in [data-project][data-blob], and each of its blocks has data-lines="first-last".

import { addresses, openPanel, panel } from "./distill-panel.js";

// A selection that would not fit an address is still cited, and the entry starts from one of its lines.
const MAX_ENCODED_TEXT = 4000;
const BLOCKS = "[data-blob] [data-lines]";
const MOVES = { ArrowDown: 1, ArrowUp: -1, j: 1, k: -1, J: 1, K: -1 };

const hint = document.createElement("div");
hint.className = "distil-hint";
hint.setAttribute("role", "status");
const button = Object.assign(document.createElement("button"), { className: "button", type: "button" });
button.append("Distil ", Object.assign(document.createElement("kbd"), { textContent: "d" }));
const help = document.createElement("span");
hint.append(help, button);

let picking = null; // {blocks, anchor, cursor}

export const linesOf = (block) => block.dataset.lines.split("-").map(Number);
const blocksIn = (root) => [...root.querySelectorAll(BLOCKS)];
const isLeaf = (block) => block.matches("li") || !block.querySelector("[data-lines]");

function selectedBlocks() {
  const selection = getSelection();
  if (selection.isCollapsed) return [];
  const range = selection.getRangeAt(0);
  // A triple click reaches into the next block without taking any of its text.
  const holdsSelectedText = (block) => {
    const texts = document.createTreeWalker(block, NodeFilter.SHOW_TEXT);
    for (let node = texts.nextNode(); node; node = texts.nextNode()) {
      const isOwn = node.parentElement.closest("[data-lines]") === block && node.data.trim();
      const isEdge =
        (node === range.endContainer && range.endOffset === 0) ||
        (node === range.startContainer && range.startOffset === node.length);
      if (isOwn && !isEdge && range.intersectsNode(node)) return true;
    }
    return false;
  };
  return blocksIn(document).filter((block) => range.intersectsNode(block) && holdsSelectedText(block));
}

// As it reads on the page, with each code span whole and its backticks put back.
function selectedText() {
  const selection = getSelection();
  const range = selection.getRangeAt(0);
  const spans = [...document.querySelectorAll(`${BLOCKS} code:not(pre *)`)];
  for (const span of spans) {
    if (span.contains(range.startContainer)) range.setStartBefore(span);
    if (span.contains(range.endContainer)) range.setEndAfter(span);
  }
  const ticks = spans.filter((span) => range.intersectsNode(span)).flatMap((span) => {
    span.prepend("`");
    span.append("`");
    return [span.firstChild, span.lastChild];
  });
  const text = selection.toString();
  for (const tick of ticks) tick.remove();
  return text;
}

function highlight(blocks) {
  for (const block of document.querySelectorAll(".picked")) block.classList.remove("picked");
  for (const block of blocks) block.classList.add("picked");
}

function distil(blocks, text = "") {
  const query = new URLSearchParams({ text });
  if (!text || `${query}`.length > MAX_ENCODED_TEXT) query.delete("text");
  for (const [{ dataset }, own] of Map.groupBy(blocks, (block) => block.closest("[data-blob]"))) {
    const numbers = own.flatMap(linesOf);
    query.append("source", `${dataset.project}:${dataset.blob}:${Math.min(...numbers)}-${Math.max(...numbers)}`);
  }
  stopPicking();
  highlight(blocks);
  openPanel(`${addresses.editor}?${query}`);
}

function picked() {
  const { blocks, anchor, cursor } = picking;
  return blocks.slice(Math.min(anchor, cursor), Math.max(anchor, cursor) + 1);
}

function startPicking() {
  const blocks = blocksIn(document).filter((block) => isLeaf(block) && !block.closest("details:not([open])"));
  if (!blocks.length) return;
  const first = Math.max(0, blocks.findIndex((block) => block.getBoundingClientRect().top >= 0));
  picking = { blocks, anchor: first, cursor: first };
  help.textContent = "Click a passage, or: ↑ ↓ to move, Shift to take more";
  highlight(picked());
}

function stopPicking() {
  picking = null;
  help.textContent = "";
  highlight([]);
}

function move(by, extending) {
  picking.cursor = Math.max(0, Math.min(picking.blocks.length - 1, picking.cursor + by));
  if (!extending) picking.anchor = picking.cursor;
  highlight(picked());
  picking.blocks[picking.cursor].scrollIntoView({ block: "nearest" });
}

button.addEventListener("mousedown", (event) => event.preventDefault()); // or the selection would go
button.addEventListener("click", () => {
  const selected = selectedBlocks();
  const marked = [...document.querySelectorAll(`${BLOCKS}.marked`)];
  const result = document.activeElement.closest("li[data-blob]");
  if (selected.length) distil(selected, selectedText());
  else if (picking) distil(picked());
  else if (marked.length) distil(marked);
  else if (result) distil(blocksIn(result));
  else startPicking();
});

document.addEventListener(
  "keydown",
  (event) => {
    if (!picking || event.ctrlKey || event.metaKey || event.altKey || event.key === "Shift") return;
    if (event.key in MOVES) move(MOVES[event.key], event.shiftKey);
    else if (event.key === "Enter" || event.key === "d") button.click();
    else return stopPicking();
    event.preventDefault();
  },
  { capture: true },
);

document.addEventListener(
  "click",
  (event) => {
    const block = picking && event.target.closest(BLOCKS);
    if (!block) return;
    event.preventDefault(); // a search result is a link
    distil([block]);
  },
  { capture: true },
);

new MutationObserver(() => panel.firstElementChild || highlight([])).observe(panel, { childList: true });

// The button, and so its key, is there only while the page holds stored text.
function offer() {
  const hasText = document.querySelector(BLOCKS);
  hint.hidden = !hasText;
  if (hasText) button.dataset.key = "d";
  else delete button.dataset.key;
}
document.getElementById("main").append(hint);
document.addEventListener("htmx:afterSettle", offer);
offer();
