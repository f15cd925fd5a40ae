// "Talk to a person": the button, a visitor's address, and who has the conversation.

import { el, holdOff } from "./dom.js";

export class Handoff {
  thread = {};
  #revisions = {};
  #drawn;
  #sending;

  /** @param {import("./chat.js").Chat} chat @param {boolean} visitor */
  constructor(chat, visitor) {
    const { strings } = chat;
    this.chat = chat;
    this.visitor = visitor;
    this.node = el("div.handoff");
    const onclick = () => {
      const { handoff, team } = this.thread;
      if (!visitor) this.#post("handoff");
      else if (handoff === "open" && team.email) this.#post("handoff", { email: team.email });
      else this.#askForAddress(true).focus();
    };
    this.button = el("button.link.human", { type: "button", onclick }, strings.human);
    chat.on("shown", ({ turn, answer }) => {
      if (answer.forwarded) turn.body.replaceChildren();
      if (answer.offer) turn.body.append(el("button.offer", { onclick }, strings.human));
    });
    chat.on("ask", () => {
      const { handoff, team } = this.thread;
      if (handoff !== "open" && !team?.forwarding) this.node.replaceChildren();
    });
  }

  /** Takes news from `watch.js`, which may come before the Thread that it is about. */
  hear(news) {
    if (news) this.#revisions[news.key] = news.revision;
    const { team } = this.thread;
    if (this.#revisions[team?.watch] > team?.revision) this.chat.catchUp();
  }

  /** Shows how a Thread stands, or without one, that there is no hand-off. */
  show(thread = {}) {
    const { chat } = this;
    const { strings } = chat;
    const { conversation, handoff, team, turns } = (this.thread = thread);
    const { forwarding, email, resumed } = team ?? {};
    const open = handoff === "open";
    const name = turns?.findLast((turn) => turn.author)?.author;
    let text = forwarding ? strings.reopen : handoff && !resumed && strings.closed;
    if (open) text = forwarding ? strings.handedOver : strings.meanwhile;
    if (open && forwarding && name) text = strings.withPerson.replace("{name}", () => name);
    chat.node.classList.toggle("forwarding", Boolean(forwarding));
    this.button.hidden = forwarding;
    chat.composer.input.ariaLabel = forwarding ? strings.write : strings.ask;
    chat.composer.offer();
    chat.emit("handoff", thread);
    this.hear();
    // Redrawing would lose an address that is being typed.
    const drawn = [conversation, text, email].join();
    if (conversation && drawn === this.#drawn) return;
    if (text && this.#drawn?.startsWith(conversation)) chat.announce(text);
    this.#drawn = drawn;
    const link = (label, act) => {
      const onclick = () => button.ariaDisabled || act();
      const button = holdOff(el("button.link", { onclick }, label));
      return button;
    };
    const change = () => this.#askForAddress().focus();
    const card = el(
      "div.card.muted",
      {},
      el("p", {}, text),
      open && email && el("p", {}, el("bdi", {}, email), " ", link(strings.change, change)),
      forwarding && link(strings.back, () => this.#post("handoff/close")),
    );
    this.node.replaceChildren(text ? card : "");
    if (open && this.visitor && !email) this.#askForAddress();
  }

  /** @param {boolean} forward Whether the visitor has asked for a person. */
  #askForAddress(forward = false) {
    const { strings, log } = this.chat;
    const input = el("input", { type: "email", required: "", autocomplete: "email", dir: "ltr" });
    input.value = this.thread.team?.email ?? "";
    const onsubmit = (event) => {
      event.preventDefault();
      this.#post("handoff", { email: input.value, forward });
    };
    this.node.querySelector("form")?.remove();
    const field = el("label", {}, strings.email, input);
    const send = el("button.primary", {}, strings.send);
    this.node.append(el("form.card.row", { onsubmit }, field, send));
    log.follow(true);
    return input;
  }

  async #post(path, fields) {
    const { chat } = this;
    const { conversation, assistant } = chat;
    if (this.#sending) return;
    this.#sending = true;
    const request = async () => {
      const where = conversation ? { conversation } : { assistant };
      const answer = await chat.post(path, { ...where, ...fields });
      if (conversation !== chat.conversation) return;
      const id = (this.#drawn = chat.conversation ??= answer.conversation); // its form is done with
      if (!conversation) chat.emit("conversation", { id, question: chat.strings.human });
      await chat.catchUp();
      chat.focus();
      chat.log.follow(true);
    };
    await chat.attempt(request());
    this.#sending = false;
  }
}
