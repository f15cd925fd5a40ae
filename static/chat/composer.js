// The box where a question is typed, with its button to send or to stop.

import { el, holdOff, icon } from "./dom.js";

const SEND = "M12 19V5m-6 6l6-6 6 6";
const STOP = "M7 7h10v10H7z";

export class Composer {
  #busy = false;
  #offered = "";

  /** @param {import("./chat.js").Chat} chat @param {number} maxLength */
  constructor(chat, maxLength) {
    const { strings } = chat;
    const submit = () => {
      const message = this.input.value.trim() || this.#offered;
      // Refused rather than cut, so that the end of a pasted text is not silently lost.
      if ([...message].length > maxLength)
        return chat.notify(strings.tooLong.replace("{limit}", maxLength));
      if (!message) return;
      this.input.value = "";
      this.fit();
      chat.ask({ message });
    };
    const onkeydown = (event) => {
      // Enter also picks a word in Chinese input methods, which Safari marks only with code 229.
      if (event.key !== "Enter" || event.shiftKey || event.isComposing || event.keyCode === 229)
        return;
      event.preventDefault();
      if (!this.#busy) submit();
    };
    const onsubmit = (event) => {
      event.preventDefault();
      const busy = this.#busy;
      if (this.button.ariaDisabled) return;
      if (busy) chat.halt();
      else submit();
      if (busy || this.#busy) holdOff(this.button);
    };
    this.strings = strings;
    this.input = el("textarea", {
      rows: 1,
      placeholder: strings.ask,
      "aria-label": strings.ask,
      enterkeyhint: "send",
      oninput: () => this.fit(),
      onkeydown,
    });
    this.slot = el("div.slot");
    this.button = el("button.icon.primary.send", { type: "submit" });
    this.form = el("form.composer", { onsubmit }, this.input, this.slot, this.button);
    this.busy = false;
  }

  /** @param {boolean} busy While an answer streams, the button stops it. */
  set busy(busy) {
    this.#busy = busy;
    this.button.ariaLabel = this.button.title = busy ? this.strings.stop : this.strings.send;
    this.button.replaceChildren(icon(busy ? STOP : SEND));
  }

  /** Shows a question in the empty box, which is sent if none is typed. */
  offer(question = this.#offered) {
    this.#offered = question;
    this.input.placeholder = question || this.input.ariaLabel;
  }

  fit() {
    const { input } = this;
    input.dir = input.value ? "auto" : "";
    grow(input);
  }
}

/** Fits a box to its text, as `field-sizing` does in recent browsers only. */
export function grow(box) {
  box.style.height = "";
  box.style.height = `${box.scrollHeight + 2 * box.clientTop}px`;
}
