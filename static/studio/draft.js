// Asks before a prompt's unsaved text is lost: to Restore, or to any other way off the page.

const editor = /** @type {HTMLFormElement} */ (document.querySelector("#prompt"));
const text = /** @type {HTMLTextAreaElement} */ (editor.querySelector("textarea"));
let leaving = false; // on purpose

// A refused text comes back as the field's default, and is still unsaved.
const unsaved = () => "refused" in editor.dataset || text.value !== text.defaultValue;

editor.addEventListener("submit", () => (leaving = true));
text.addEventListener("input", () => (leaving = false));

// Safari on iOS has no `beforeunload`, so Restore asks by itself.
document.querySelector("#history")?.addEventListener("submit", (event) => {
  leaving = !unsaved() || confirm(editor.dataset.discard);
  if (!leaving) event.preventDefault();
});

addEventListener("beforeunload", (event) => {
  if (unsaved() && !leaving) event.preventDefault();
});
