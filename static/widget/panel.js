// The widget's window: a visitor's chat that follows them from page to page.

import { Chat } from "../chat/chat.js";
import { el, iconButton } from "../chat/dom.js";
import { keepTyped, stored } from "../chat/storage.js";
import { attachVoice } from "../voice/talk.js";
import { Threads } from "./threads.js";
import baseStyles from "../chat/base.css" with { type: "css" };
import chatStyles from "../chat/chat.css" with { type: "css" };
import turnStyles from "../chat/turn.css" with { type: "css" };
import voiceStyles from "../voice/talk.css" with { type: "css" };
import panelStyles from "./panel.css" with { type: "css" };

const phone = matchMedia("(max-width: 520px), (max-height: 480px)");

/** For the launcher, which needs them while there is no panel. */
export const threadsOf = (...about) => new Threads(...about);

export class Panel {
  /** @param {HTMLElement} widget The launcher's element. @param {object} options */
  constructor(widget, options) {
    const { strings, title, greeting, suggestions, disclosure, privacyUrl, voice } = options;
    const suggest = (message) =>
      el("button", { dir: "auto", onclick: () => chat.ask({ message }) }, message);
    const welcome = el(
      "div.welcome",
      {},
      el("p", { dir: "auto" }, greeting),
      el("div.suggestions", {}, ...suggestions.map(suggest)),
    );
    const chat = (this.chat = new Chat(options, welcome));
    if (voice) attachVoice(chat, voice);
    this.key = ["parloir-conversation", options.assistant].filter(Boolean).join(":");
    chat.on("conversation", ({ id }) => stored("localStorage", this.key, id));
    this.resend = keepTyped(chat, () => `${this.key}:typed`);

    const privacy =
      privacyUrl &&
      el("a", { href: privacyUrl, target: "_blank", rel: "noopener" }, strings.privacy);
    chat.footer.prepend(el("span", {}, el("bdi", {}, disclosure), " ", privacy));
    const restart = () => {
      chat.stop();
      chat.show();
      chat.focus();
    };
    const head = el(
      "div.head.row",
      {},
      el("h2", {}, el("bdi", {}, title)),
      iconButton(strings.new, "M11 4H4v16h16v-7M9 15l1-4 8-8 3 3-8 8z", restart),
      iconButton(strings.close, "M6 6l12 12M18 6L6 18", () => this.dialog.close()),
    );
    this.dialog = el(
      "dialog.panel",
      { "aria-label": title, lang: options.lang, dir: options.dir },
      head,
      chat.node,
    );
    this.button = widget.button;
    this.#listen();
    const root = widget.shadowRoot;
    root.adoptedStyleSheets = [
      baseStyles,
      chatStyles,
      turnStyles,
      voiceStyles,
      ...root.adoptedStyleSheets,
      panelStyles,
    ];
    widget.frame.append(this.dialog);
  }

  /** @param {boolean} resuming It was open on the previous page, and must not take the focus. */
  open(resuming) {
    const { chat, dialog, button } = this;
    if (!dialog.open) {
      const focused = document.activeElement;
      this.opener = resuming || focused.matches("body, parloir-widget") ? button : focused;
      if (phone.matches && !resuming) {
        dialog.showModal();
        // It fills the screen like a page, so Back leaves it and not the site.
        if (!history.state?.parloir) history.pushState({ ...history.state, parloir: true }, "");
      } else dialog.open = true;
      button.ariaExpanded = true;
      // Reopened on a phone, it would hide the page that the visitor has just asked for.
      stored("sessionStorage", "parloir-open", phone.matches ? null : "yes");
      this.#resume().then(this.resend);
    }
    if (!resuming) chat.focus();
  }

  async #resume() {
    const { chat } = this;
    const id = stored("localStorage", this.key);
    if (chat.conversation) return chat.catchUp();
    if (!id || chat.log.turns.firstChild) return;
    // Set at once, so that a question typed while the thread loads continues it.
    chat.conversation = id;
    try {
      const thread = await chat.thread();
      if (chat.conversation === id) chat.recall(thread);
    } catch (error) {
      if (error.status === 404) chat.show();
      else chat.notify(error.message);
    }
  }

  #listen() {
    const { dialog } = this;
    addEventListener("popstate", () => dialog.matches(":modal") && dialog.close());
    dialog.onclose = () => {
      if (history.state?.parloir) history.back();
      this.chat.emit("stop");
      stored("sessionStorage", "parloir-open", null);
      this.button.ariaExpanded = false;
      this.opener.focus();
    };
    // Typing here must not set off the page's keyboard shortcuts.
    dialog.onkeypress = dialog.onkeyup = (event) => event.stopPropagation();
    dialog.onkeydown = (event) => {
      event.stopPropagation();
      if (event.key === "Escape" && !event.defaultPrevented && !event.isComposing) dialog.close();
    };
    const fit = () => {
      dialog.style.setProperty("--top", `${visualViewport.offsetTop}px`);
      dialog.style.setProperty("--height", `${visualViewport.height}px`);
      this.chat.log.follow();
    };
    visualViewport.addEventListener("resize", fit);
    visualViewport.addEventListener("scroll", fit);
    fit();
  }
}
