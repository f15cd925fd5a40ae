// Sends a form once for a double click. It is soon free again, since a download leaves the page open.

const PAUSE = 1500; // ms
/** @type {EventTarget | null} */
let sent = null;
let timer = 0;

// On the window, so that a form's own script has decided first.
addEventListener("submit", (event) => {
  if (event.defaultPrevented) return;
  if (event.target === sent) return event.preventDefault();
  sent = event.target;
  clearTimeout(timer);
  timer = setTimeout(() => (sent = null), PAUSE);
});

for (const name of ["input", "pageshow"]) addEventListener(name, () => (sent = null));
