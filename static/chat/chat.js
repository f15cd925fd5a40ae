// A conversation on screen, shared by the staff page and the widget.
//
// Other modules extend it by listening. Each event's `detail` holds:
//   ask {spoken} · sentence {text, token} · reset · stop · answer {answer, actions}
//   step {turn, step} · shown {turn, answer} · conversation {id, question} · handoff (a Thread)
//   start {request, turn}, once a question is stored
//   sending (a request), then settled (the same) unless it is unknown whether the server has it

import { Api } from "./api.js";
import { Composer } from "./composer.js";
import { el } from "./dom.js";
import { Handoff } from "./handoff.js";
import { Log } from "./log.js";
import { Turn } from "./turn.js";

export class Chat extends EventTarget {
  /** @type {string | null} */
  conversation = null;
  /** @type {((request: object, turn: Turn, signal: AbortSignal) => Promise<object>) | undefined} */
  enclose; // Gives more fields for a request, which waits for them.
  #running = null;
  #stopping;
  #seen = new Set();
  #later;

  /**
   * @param {{base: string, lang: string, strings: object, maxLength: number, csrf?: string,
   *   assistant?: string, auto?: boolean}} options
   * @param {HTMLElement} welcome Shown until the first question.
   */
  constructor(options, welcome) {
    super();
    this.lang = options.lang;
    this.auto = options.auto;
    this.assistant = options.assistant;
    this.strings = options.strings;
    this.api = new Api(options);
    this.composer = new Composer(this, options.maxLength);
    this.form = this.composer.form;
    this.slot = this.composer.slot;
    this.handoff = new Handoff(this, !options.csrf);
    this.notice = el("p.notice");
    this.speaker = el("div.unseen", { role: "status", "aria-atomic": false });
    this.footer = el("div.footer", {}, this.handoff.button);
    this.log = new Log(this.strings.conversation, welcome, this.handoff.node);
    const dock = el("div.dock", {}, this.notice, this.form, this.footer);
    this.node = el("div.chat", {}, this.log.node, dock, this.speaker);
  }

  /** With `auto`, replies are in the question's language rather than the page's. */
  get replyLang() {
    return this.auto ? "auto" : this.lang;
  }

  /**
   * Streams the answer to a question, or the rest of `turn` after an approval.
   * @param {{message: string} | {audio: object} | {approval: object}} request @param {Turn} [turn]
   */
  ask(request, turn = this.#add(request.message ?? "")) {
    if (this.#running) this.stop();
    this.notify("");
    this.emit("ask", { spoken: Boolean(request.audio) });
    // The button that asked is about to disappear, and would take the keyboard's place with it.
    if (this.log.node.matches(":focus-within")) this.focus();
    this.log.follow(true);
    return this.#run(turn, request);
  }

  /** Sends what the last page was left sending. If the server has it, its answer is shown. */
  async resend(request) {
    const { replace } = request;
    this.#leave();
    const turn = this.#add(request.message ?? "");
    await this.#run(turn, request);
    if (replace && turn.id) this.#settle(turn, null, "");
  }

  /** Without a request, it waits for an answer that the server is already writing. */
  async #run(turn, request) {
    const running = (this.#running = Object.assign(new AbortController(), { turn }));
    const { signal } = running;
    this.composer.busy = true;
    turn.begin();
    try {
      if (!request || !(await this.#stream(request, turn, signal))) {
        signal.throwIfAborted();
        request = null;
        await this.#follow(turn, signal);
      }
    } catch (error) {
      const retry = () => (request ? this.ask(request, turn) : this.#run(turn));
      if (error.status === 404 && this.conversation && request && !request.approval) {
        // The conversation was deleted meanwhile, so the question starts another.
        this.#moveTo(null);
        this.handoff.show();
        delete request.replace;
        return retry();
      }
      if (error.status || signal.aborted) this.emit("settled", request);
      if (error.conversation) {
        delete request.key;
        this.#moveTo(error.conversation, request.message);
      }
      const message = signal.aborted ? this.strings.stopped : error.message;
      turn.interrupt(message, retry);
      if ((request?.approval && !turn.id) || (error.conversation && error.status === 409))
        await this.#settle(turn, running, error.status === 409 ? "" : message);
      else if (!signal.aborted) this.announce(message);
    }
    if (this.#running !== running) return;
    this.#running = null;
    this.composer.busy = false;
    this.log.follow();
  }

  /** Tells whether the answer came. If not, it is stored, or soon will be. */
  async #stream(request, turn, signal) {
    // A stopped answer is saved first: it is part of this question's history.
    await this.#stopping;
    turn.id = null;
    turn.begin();
    const enclosed = await this.enclose?.(request, turn, signal);
    const { replyLang: lang, conversation, assistant } = this;
    const where = conversation ? { conversation } : { assistant };
    if (!request.approval) {
      request.key ??= crypto.getRandomValues(new Uint32Array(6)).join();
      this.emit("sending", request);
    }
    const body = { ...request, ...enclosed, lang, background: true, ...where };
    for await (const [name, data] of this.api.events("chat/stream", body, signal)) {
      signal.throwIfAborted();
      if (name === "start") {
        turn.id = data.turn;
        delete request.key;
        this.emit("settled", request);
        this.#seen.add(turn.id);
        this.#moveTo(data.conversation, request.message);
        this.emit(name, { request, turn });
      }
      if (name === "transcript") {
        turn.question.textContent = data.text;
        this.#moveTo(this.conversation, data.text);
      }
      if (name === "delta") {
        turn.draft.feed(data.text);
        turn.wait();
      }
      if (name === "step") {
        turn.note(data);
        this.emit(name, { turn, step: data });
      }
      if (name === "reset") turn.begin();
      if (name === "reset" || name === "sentence") this.emit(name, data);
      if (name === "error" && !data.stopped) throw new Error(data.detail);
      if (name === "done") {
        this.#finish(turn, data);
        return true;
      }
      this.log.follow();
    }
    if (!turn.id) throw new Error(this.strings.offline);
  }

  #finish(turn, answer) {
    this.announce(`${turn.show(answer)} ${answer.approval?.summary ?? ""}`);
    // Quotations come all at once, and the best is the first.
    if (answer.quoted) this.log.startAt(turn.node);
    if (answer.handoff && !(answer.forwarded && this.handoff.thread.team)) this.catchUp();
  }

  /** Reads a stored turn until its answer is whole. One that was stopped stands still till then. */
  async #follow(turn, signal, stopped) {
    const path = this.#pathOf(turn);
    let failures = 0;
    let shown;
    for (;;) {
      const answer = await this.api.json(path, undefined, signal).catch((error) => {
        if (signal.aborted || error.status === 404 || ++failures > 8) throw error;
      });
      if (answer?.writing === null) {
        turn.question.textContent ||= answer.question;
        return this.#finish(turn, answer);
      }
      if (answer) failures = 0;
      if (!stopped && answer?.writing && answer.writing !== shown) {
        turn.begin();
        turn.draft.feed((shown = answer.writing));
        this.log.follow();
      }
      await new Promise((resolve) => setTimeout(resolve, stopped ? 200 : 700));
    }
  }

  #pathOf(turn) {
    return `conversations/${this.conversation}/turns/${turn.id}`;
  }

  /** Only the server knows what became of an interrupted request, so ask it. */
  async #settle(turn, running, message) {
    const thread = await this.thread().catch(() => null);
    if (!thread || this.#running !== running || !turn.node.isConnected) return;
    this.show(thread);
    this.notify(message);
  }

  /** The user's Stop. The question may already be stored: wait a moment to learn where. */
  halt() {
    const running = this.#running;
    const stop = () => this.#running === running && this.stop();
    if (running?.turn.id) return stop();
    this.on("start", stop, { once: true });
    setTimeout(stop, 2000);
  }

  /** Closing the connection would not end the answer, so the server is told. */
  stop() {
    const running = this.#running;
    if (running?.turn.id && !running.signal.aborted) {
      const { turn } = running;
      const patience = AbortSignal.timeout(5000);
      this.post(`${this.#pathOf(turn)}/stop`, {}).catch((error) => this.notify(error.message));
      this.#stopping = this.#follow(turn, patience, true).catch(() => {});
    }
    this.#leave();
  }

  #leave() {
    this.#running?.abort();
    this.emit("stop");
  }

  /** Replaces what is on screen with a Thread, or with a new conversation. */
  show(thread = { conversation: null, handoff: null, turns: [] }) {
    this.#leave();
    this.notify("");
    this.log.clear();
    this.recall(thread);
  }

  /** Puts a Thread's turns above any that are on screen. */
  recall(thread) {
    this.#moveTo(thread.conversation);
    for (const { turn } of thread.turns) this.#seen.add(turn);
    this.log.prepend(thread.turns, (answer) => {
      const turn = new Turn(this, answer.question);
      turn.id = answer.turn;
      if (typeof answer.writing !== "string") turn.show(answer);
      else if (!this.#running || this.#running.signal.aborted) this.#run(turn);
      else {
        turn.begin();
        this.#follow(turn, this.#running.signal).catch(() => {});
      }
      return turn.node;
    });
    this.handoff.show(thread);
    this.log.follow(Boolean(thread.conversation));
  }

  /** Fetches the conversation's Thread. */
  thread() {
    return this.api.json(`conversations/${this.conversation}`);
  }

  /** Adds what has passed between the user and the team since the conversation was drawn. */
  async catchUp() {
    const later = (ms) => {
      clearTimeout(this.#later);
      this.#later = setTimeout(() => this.catchUp(), ms);
    };
    if (!this.conversation) return;
    if (this.#running) return later(200);
    const thread = await this.thread().catch(({ status }) => status === 404 || later(5000));
    if (thread?.conversation !== this.conversation) return;
    if (this.#running) return later(200);
    for (const answer of thread.turns) {
      if (!(answer.author || answer.forwarded) || this.#seen.has(answer.turn)) continue;
      this.#seen.add(answer.turn);
      this.announce(this.#add(answer.question).show(answer));
    }
    this.handoff.show(thread);
    this.log.follow();
  }

  post(path, body, signal) {
    return this.api.json(path, body, signal);
  }

  /** Tells whether a request succeeded, showing why if it did not. @param {Promise} request */
  async attempt(request) {
    const problem = await request.then(
      () => "",
      (error) => error.message,
    );
    this.notify(problem);
    return !problem;
  }

  /** Shows a line above the composer; an empty one clears it. */
  notify(text) {
    this.notice.textContent = text;
    if (text) this.announce(text);
  }

  /** Tells screen readers, once. The log is not live, or each streamed word would be read. */
  announce(text) {
    const line = this.speaker.appendChild(el("p", {}, text));
    setTimeout(() => line.remove(), 3000);
  }

  /** On a touch screen, focusing the input would raise the keyboard over the conversation. */
  focus() {
    (matchMedia("(pointer: coarse)").matches ? this.log.node : this.composer.input).focus();
  }

  /** Listens for an event's `detail`. */
  on(name, listener, options) {
    this.addEventListener(name, (event) => listener(event.detail), options);
  }

  emit(name, detail) {
    this.dispatchEvent(new CustomEvent(name, { detail }));
  }

  #add(question) {
    const turn = new Turn(this, question);
    this.log.turns.append(turn.node);
    return turn;
  }

  #moveTo(id, question) {
    this.conversation = id;
    this.emit("conversation", { id, question });
  }
}
