// What the browser keeps between pages.

/** Reads a stored value, or writes it (null removes it). A browser may block storage. */
export function stored(storage, key, value) {
  try {
    if (value === undefined) return window[storage].getItem(key);
    if (value) window[storage].setItem(key, value);
    else window[storage].removeItem(key);
  } catch {
    return null;
  }
}

/**
 * Keeps what is typed for the tab's life, and a question until the server has it.
 * @param {import("./chat.js").Chat} chat @param {() => string} name Its key, which may change.
 * @returns {() => void} Call once the conversation is drawn: it sends a question that was left.
 */
export function keepTyped(chat, name) {
  const { composer } = chat;
  let key = name();
  const save = () => {
    stored("sessionStorage", key, null);
    stored("sessionStorage", (key = name()), composer.input.value);
  };
  composer.input.value = stored("sessionStorage", key) ?? "";
  requestAnimationFrame(() => composer.fit());
  composer.input.addEventListener("input", save);
  chat.on("start", save);

  const place = () => `${name()}:${chat.conversation ?? chat.assistant}`;
  let sending, at;
  const forget = () => at && stored("sessionStorage", at, null);
  chat.on("sending", (request) => {
    forget();
    stored("sessionStorage", (at = place()), JSON.stringify((sending = request)));
  });
  chat.on("settled", (request) => request === sending && forget());
  chat.on("conversation", ({ id }) => id || forget());
  return () => {
    const left = !sending && JSON.parse(stored("sessionStorage", place()));
    if (!left) return;
    if (composer.input.value.trim() === left.message) composer.input.value = "";
    chat.on("conversation", save, { once: true });
    chat.resend(left);
  };
}
