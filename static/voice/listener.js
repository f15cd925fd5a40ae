// The translator's ear: an open microphone, its level, and the segments cut from it.

import { openMicrophone, record, release } from "./microphone.js";
import { Segmenter } from "./segments.js";

const BIT_RATE = 48_000;
const TURN_OVER = 0.7; // seconds of quiet after which the speaker has finished
const ECHO = 0.3; // seconds for which a room still rings

/**
 * Rejects as `openMicrophone` does. `onend` is told whether the microphone was unplugged.
 * @param {AudioContext} context
 * @param {{onclip: Function, onlevel: (level: number) => void, onend: Function}} handlers
 */
export async function listen(context, { onclip, onlevel, onend }) {
  await context.audioWorklet?.addModule(new URL("level.js", import.meta.url));
  const stream = await openMicrophone();
  const [track] = stream.getTracks();
  let source, segmenter;
  try {
    source = context.createMediaStreamSource(stream);
    segmenter = new Segmenter(() => record(stream, BIT_RATE), onclip);
  } catch (error) {
    release(stream);
    throw error;
  }
  const meter = new AudioWorkletNode(context, "level", { numberOfOutputs: 0 });
  // A phone that goes to sleep stops recording.
  const awake = navigator.wakeLock?.request().catch(() => null);
  let deafUntil = 0;
  let yieldTurn = () => {};

  meter.port.onmessage = ({ data }) => {
    track.enabled = context.currentTime >= deafUntil;
    segmenter.hear(data);
    onlevel(data.level);
    if (segmenter.pause >= TURN_OVER) yieldTurn();
  };
  source.connect(meter);

  function stop(unplugged = false) {
    meter.port.onmessage = track.onended = null;
    meter.port.postMessage("stop");
    source.disconnect();
    segmenter.stop();
    release(stream);
    awake?.then((lock) => lock?.release());
    yieldTurn();
    onend(unplugged);
  }
  track.onended = () => stop(true);

  return {
    stop,
    /** Resolves when nobody is speaking. */
    quiet: () => new Promise((resolve) => (yieldTurn = resolve)),
    /** Stop hearing, or hear again once the echo has died. */
    deafen(deaf) {
      deafUntil = deaf ? Infinity : Math.min(deafUntil, context.currentTime + ECHO);
      if (deaf) track.enabled = false;
    },
  };
}
