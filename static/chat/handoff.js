// "Talk to a person": the button, a visitor's e-mail form, and the wait for a reply.

import { el } from "./dom.js";

const POLL_MS = 20000;

export class Handoff {
  /** @param {import("./chat.js").Chat} chat @param {boolean} visitor */
  constructor(chat, visitor) {
    this.chat = chat;
    this.visitor = visitor;
    this.node = el("div.handoff");
    const onclick = () => {
      if (!visitor) this.#open({});
      else if (this.node.firstChild && this.state !== "open") this.node.replaceChildren();
      else this.#askForAddress().focus();
    };
    this.button = el("button.link", { type: "button", hidden: "", onclick }, chat.strings.human);
    setInterval(() => {
      if (this.state === "open" && !document.hidden && this.node.offsetParent) chat.catchUp();
    }, POLL_MS);
  }

  /**
   * @param {null | "open" | "closed"} state
   * @param {boolean} [reachable] Whether the team can write to this visitor.
   */
  show(state, reachable) {
    const { chat } = this;
    const waiting = state === "open" && (reachable || !this.visitor);
    this.button.hidden = !chat.conversation || waiting;
    // Redrawing would lose an address that is being typed.
    if (chat.conversation && state === this.state && waiting === this.waiting) return;
    this.state = state;
    this.waiting = waiting;
    this.node.replaceChildren();
    if (waiting) this.node.append(el("p.card.muted", {}, chat.strings.handedOver));
    else if (state === "open") this.#askForAddress();
  }

  #askForAddress() {
    const { strings } = this.chat;
    const input = el("input", { type: "email", required: "", autocomplete: "email", dir: "ltr" });
    const onsubmit = (event) => {
      event.preventDefault();
      this.#open({ email: input.value });
    };
    const field = el("label", {}, strings.email, input);
    this.node.replaceChildren(
      el("form.card.row", { onsubmit }, field, el("button.primary", {}, strings.send)),
    );
    return input;
  }

  async #open(fields) {
    const { chat } = this;
    const { conversation } = chat;
    if (!(await chat.attempt(chat.post("handoff", { conversation, ...fields })))) return;
    if (conversation !== chat.conversation) return;
    this.show("open", true);
    chat.announce(chat.strings.handedOver);
    chat.focus();
    chat.log.follow(true);
  }
}
