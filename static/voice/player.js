// Sentences played in order, the next one fetched ahead. Web Audio needs nothing from a CSP.

export class Player {
  #queue = [];
  #source;
  /** Awaited before each sentence. */
  ready() {}
  /** Told when a sentence starts, and when it ends, with how many are left. */
  onplaying() {}
  onerror() {}

  /** @param {(sentence: object) => Promise<{data: string}>} speak */
  constructor(speak) {
    this.speak = speak;
  }

  /** Call during a press: iOS allows sound only then. */
  unlock() {
    (this.context ??= new AudioContext()).resume();
  }

  add(sentence) {
    const queue = this.#queue;
    const item = { sentence };
    if (queue.push(item) <= 2) this.#load(item);
    if (queue.length === 1) this.#play(queue);
  }

  stop() {
    this.#queue = [];
    this.#source?.stop();
    this.onplaying(false);
  }

  #load(item) {
    return (item.sound ??= this.speak(item.sentence)
      .then(({ data }) => {
        const text = atob(data);
        const bytes = new Uint8Array(text.length).map((_, i) => text.charCodeAt(i));
        return this.context.decodeAudioData(bytes.buffer);
      })
      .catch(() => null));
  }

  async #play(queue) {
    while (queue.length) {
      if (queue[1]) this.#load(queue[1]);
      const buffer = await this.#load(queue[0]);
      if (buffer && queue === this.#queue) await this.ready();
      if (queue !== this.#queue) return;
      if (buffer) {
        const source = (this.#source = new AudioBufferSourceNode(this.context, { buffer }));
        source.connect(this.context.destination);
        source.start();
        this.onplaying(true);
        await new Promise((ended) => (source.onended = ended));
        if (queue !== this.#queue) return;
      } else this.onerror();
      queue.shift();
      this.onplaying(false, queue.length);
    }
  }
}
