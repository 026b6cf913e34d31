// Keeps the search page's address short, and its field ready for more typing.

const form = document.getElementById("search");
const field = form.elements.q;

field.setSelectionRange(field.value.length, field.value.length);

// Exact search counts every line, and nearly all hold a letter or two. Those wait for Enter.
const SHORTEST_TYPED_EXACT = 3;

form.addEventListener("htmx:configRequest", (event) => {
  const { formData, triggeringEvent } = event.detail;
  const isTyped = triggeringEvent.type === "input" && triggeringEvent.target === field;
  const isShort = field.value && field.value.length < SHORTEST_TYPED_EXACT;
  if (isTyped && isShort && form.elements.exact.checked) event.preventDefault();
  for (const [name, value] of [...formData]) {
    if (!value) formData.delete(name);
  }
});

field.addEventListener("keydown", (event) => {
  if (event.key !== "ArrowDown") return;
  event.preventDefault();
  document.querySelector("#results [data-item]")?.focus();
});
