// Brings the highlighted lines of a conversation into sight, or else the block that holds the line in #L12.

import { linesOf } from "./distill-select.js";

function land() {
  const line = Number(/^#L(\d+)$/.exec(location.hash)?.[1]);
  const marked = document.querySelector(".turn .marked");
  if (document.getElementById(`L${line}`)) return;
  const blocks = [...document.querySelectorAll(".turn [data-lines]")];
  const block = line ? blocks.find((each) => linesOf(each)[1] >= line) : !location.hash && marked;
  if (!block) return;
  block.closest("details")?.setAttribute("open", "");
  block.scrollIntoView({ block: block.offsetHeight > innerHeight / 2 ? "start" : "center" });
}

addEventListener("hashchange", land);
// Back and a reload keep the reader's own place.
if (performance.getEntriesByType("navigation")[0]?.type === "navigate") land();
