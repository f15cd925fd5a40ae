// Follows a run, of a source or of checks.

import { poller } from "./polling.js";

const runs = /** @type {HTMLElement | null} */ (document.querySelector("#runs"));

/** @param {AbortSignal} signal */
async function refresh(signal) {
  // A redirect means that the session has ended.
  const response = await fetch(runs.dataset.url, { redirect: "manual", signal });
  if (response.ok) runs.innerHTML = await response.text();
  return response.ok || response.status >= 500;
}

if (runs) poller(runs, refresh, 400, 3000)();
