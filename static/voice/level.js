// An audio worklet that reports the microphone's level twenty times a second.
// It is the translator's clock too: browsers slow timers down in a background tab, but not this.

registerProcessor(
  "level",
  class extends AudioWorkletProcessor {
    #energy = 0;
    #samples = 0;
    #running = true;

    constructor() {
      super();
      this.port.onmessage = () => (this.#running = false);
    }

    process([[channel = new Float32Array(128)]]) {
      for (const sample of channel) this.#energy += sample * sample;
      this.#samples += channel.length;
      if (this.#samples >= sampleRate / 20) {
        const level = Math.sqrt(this.#energy / this.#samples);
        this.port.postMessage({ level, seconds: this.#samples / sampleRate });
        this.#energy = this.#samples = 0;
      }
      return this.#running;
    }
  },
);
