// Offers an admin to redact what is selected. The text goes in a POST, so no address or log holds it.

const form = document.getElementById("redact-selection");
const addresses = new Map([...form.querySelectorAll("data")].map((one) => [one.textContent, one.value]));

document.querySelector(".distil-hint").prepend(form);

document.addEventListener("selectionchange", () => {
  const selection = getSelection();
  const holder = selection.anchorNode?.parentElement?.closest("[data-blob]");
  // A companion, such as shop~shared, is redacted with its project.
  const address = addresses.get(holder?.dataset.project.split("~")[0]);
  form.elements.text.value = address ? selection.toString().trim() : "";
  form.action = address ?? "";
  form.hidden = !form.elements.text.value;
});

form.addEventListener("mousedown", (event) => event.preventDefault()); // or the selection would go
