// Builds elements. A string given as a child always becomes text, never markup.

/**
 * @param {string} name A tag with its classes, such as "button.primary".
 * @param {Record<string, any>} [attributes] Functions become handlers (`onclick`).
 * @param {...(Node | string | null | undefined | false)} children
 * @returns {HTMLElement}
 */
export function el(name, attributes = {}, ...children) {
  const [tag, ...classes] = name.split(".");
  const node = document.createElement(tag);
  for (const className of classes) node.classList.add(className);
  for (const [key, value] of Object.entries(attributes)) {
    if (typeof value === "function") node[key] = value;
    else node.setAttribute(key, value);
  }
  node.append(...children.filter(Boolean));
  return node;
}

/** @param {string} path An outline on a grid of 24 by 24. */
export function icon(path) {
  const namespace = "http://www.w3.org/2000/svg";
  const svg = document.createElementNS(namespace, "svg");
  svg.setAttribute("viewBox", "0 0 24 24");
  svg.setAttribute("aria-hidden", "true");
  svg.appendChild(document.createElementNS(namespace, "path")).setAttribute("d", path);
  return svg;
}

/** @param {string} label @param {string} path @param {(event: Event) => void} onclick */
export function iconButton(label, path, onclick) {
  const attributes = { type: "button", title: label, "aria-label": label, onclick };
  return el("button.icon", attributes, icon(path));
}

/**
 * Makes a button that has just appeared, or changed its meaning, sit out a double tap.
 * @param {HTMLElement} button Its handler must check `ariaDisabled`: `disabled` would lose the focus.
 */
export function holdOff(button) {
  button.ariaDisabled = true;
  setTimeout(() => (button.ariaDisabled = null), 700);
  return button;
}
