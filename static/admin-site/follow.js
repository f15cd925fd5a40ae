// Follows a run, of a source or of checks, with short requests, so that no connection is held.

const runs = /** @type {HTMLElement | null} */ (document.querySelector("#runs"));

function follow(delay = 400) {
  if (!runs?.querySelector("[data-busy]")) return;
  setTimeout(async () => {
    try {
      // A redirect means that the session has ended.
      const response = await fetch(runs.dataset.url, { redirect: "manual", signal: AbortSignal.timeout(10_000) });
      if (response.ok) runs.innerHTML = await response.text();
      else if (response.status < 500) return;
    } catch {
      // The server may be restarting: the next turn asks again.
    }
    follow(Math.min(delay * 1.3, 3000));
  }, delay);
}

follow();
