// The transcript: a row for each thing said, placed when it is said and filled when it is translated.

import { el } from "../chat/dom.js";

const WAITS = [1, 4]; // seconds before each further attempt
const LONGEST_WAIT = 60;

/** @typedef {{source_text: string, translated: string}} Translation */

export class Rows {
  /** @type {{time: string, result?: Translation}[]} */
  #rows = [];

  /** @param {HTMLElement} list @param {import("../chat/api.js").Api} api */
  constructor(list, api, strings) {
    Object.assign(this, { list, api, strings });
  }

  /**
   * @param {Promise<object> | object} input `{text}` or `{audio}`
   * @returns {Promise<string>} the translation, or "" for silence and for a failure
   */
  async add(input, lang) {
    const clock = { hour: "2-digit", minute: "2-digit", second: "2-digit", hourCycle: "h23" };
    const row = { time: new Date().toLocaleTimeString("en", clock), node: el("li"), lang };
    this.#rows.push(row);
    this.#draw(row, "pending", el("p"), el("p"));
    return this.#translate(row, { ...(await input), target_lang: lang });
  }

  /** The transcript as plain text. A gap is marked as one. */
  text() {
    const lines = ({ time, result }) =>
      result ? [time, result.source_text, result.translated] : [time, `[${this.strings.missing}]`];
    return this.#rows.map((row) => `${lines(row).join("\n")}\n`).join("\n");
  }

  async #translate(row, request) {
    const typed = () => el("p", { dir: "auto" }, request.text);
    this.#draw(row, "pending", typed(), el("p"));
    try {
      row.result = await this.#post(request);
    } catch (error) {
      const onclick = () => this.#translate(row, request);
      const retry = el("button", { type: "button", onclick }, this.strings.retry);
      const source = request.text ? typed() : el("p", {}, this.strings.missing);
      this.#draw(row, "failed", source, el("p", {}, el("span", {}, error.message), retry));
      return "";
    }
    const { source_text, translated } = row.result;
    if (source_text) {
      const target = el("p", { dir: "auto", lang: row.lang }, translated);
      this.#draw(row, "done", el("p", { dir: "auto" }, source_text), target);
    } else {
      this.#rows.splice(this.#rows.indexOf(row), 1);
      row.node.remove();
    }
    return translated;
  }

  async #post(request) {
    for (const usual of WAITS) {
      try {
        return await this.api.json("translate", request);
      } catch (error) {
        const { status = 503, wait } = error; // No status: the network is down.
        if (!(status > 500 || status === 429) || wait > LONGEST_WAIT) throw error;
        await new Promise((resolve) => setTimeout(resolve, (wait || usual) * 1000));
      }
    }
    return this.api.json("translate", request);
  }

  #draw({ node, time }, state, ...cells) {
    const { list } = this;
    const atEnd = list.scrollHeight - list.scrollTop - list.clientHeight < 40;
    node.className = state;
    node.setAttribute("aria-busy", state === "pending");
    node.replaceChildren(el("time", {}, time), ...cells);
    if (!node.isConnected) list.append(node);
    if (atEnd) list.scrollTop = list.scrollHeight;
  }
}
