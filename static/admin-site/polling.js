// Follows work in progress with short requests, ever less often, so that no connection is held.

/**
 * @param {Element} box It is refreshed for as long as it holds something that is `data-busy`.
 * @param {(signal: AbortSignal) => Promise<boolean | void>} refresh False gives up.
 * @param {number} first The first wait, in milliseconds.
 * @param {number} longest
 * @returns {() => void} Starts, or starts afresh.
 */
export function poller(box, refresh, first, longest) {
  let timer = 0;
  return function follow(delay = first) {
    clearTimeout(timer);
    if (!box.querySelector("[data-busy]")) return;
    timer = setTimeout(async () => {
      // The server may be restarting: the next turn asks again.
      const again = await refresh(AbortSignal.timeout(10_000)).catch(() => true);
      if (again !== false) follow(Math.min(delay * 1.3, longest));
    }, delay);
  };
}
