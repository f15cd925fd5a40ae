// Continuous speech, cut at pauses into clips that are each a whole file.

// In seconds. Five at least keeps an unbroken talk to 12 requests a minute.
const SHORTEST = 5;
const USUAL = 7;
const LONGEST = 8.7;
const OVERLAP = 0.15; // Encoders drop their last frame, so the next clip starts a little early.
const SHORTEST_WORD = 0.1;
const SILENCE = 0.004; // RMS, about -48 dBFS

/**
 * @typedef {{mime: string, data: string}} Clip
 * @typedef {{end: () => Promise<Clip>, length: number, sound: number, peak: number}} Segment
 */

export class Segmenter {
  /** Seconds since the speaker last made a sound. */
  pause = 0;
  /** The room's own level: it follows the quietest moments, and rises slowly. */
  #noise = 0;
  /** @type {Segment} */
  #current;
  /** @type {Segment | null} */
  #ending = null;

  /**
   * @param {() => () => Promise<Clip>} record starts a fresh recorder, and returns its end
   * @param {(clip: Promise<Clip>) => void} send gets the clips that hold sound, in order
   */
  constructor(record, send) {
    this.record = record;
    this.send = send;
    this.#begin();
  }

  /** Take in the level of the last few hundredths of a second. */
  hear({ level, seconds }) {
    const segment = this.#current;
    segment.length += seconds;
    segment.peak = Math.max(segment.peak, level);
    if (level > SILENCE) segment.sound += seconds;
    this.#noise = Math.min(level, Math.max(this.#noise, SILENCE) * (1 + seconds / 3));
    // A pause is judged against the voice and the room, so that a noisy room has pauses too.
    const speaking = level > Math.max(SILENCE, segment.peak / 8, this.#noise * 2);
    this.pause = speaking ? 0 : this.pause + seconds;

    if (segment.length >= OVERLAP) this.#finish();
    // Early on, only the end of a sentence is worth a cut. Later, a breath will do.
    const enough = segment.length < USUAL ? 0.45 : 0.15;
    if (segment.length >= LONGEST || (segment.length >= SHORTEST && this.pause >= enough)) {
      this.#ending = segment;
      this.#begin();
    }
  }

  stop() {
    this.#finish();
    this.#ending = this.#current;
    this.#finish();
  }

  #begin() {
    this.#current = { end: this.record(), length: 0, sound: 0, peak: 0 };
  }

  #finish() {
    const clip = this.#ending?.end();
    if (this.#ending?.sound >= SHORTEST_WORD) this.send(clip);
    this.#ending = null;
  }
}
