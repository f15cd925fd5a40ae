// The push-to-talk button, with its level meter and countdown.

import { el, iconButton } from "../chat/dom.js";
import { openMicrophone, record, release } from "./microphone.js";

const MICROPHONE = "M9 6a3 3 0 0 1 6 0v5a3 3 0 0 1-6 0zM5 11a7 7 0 0 0 14 0M12 18v3";
const SLIDE = 80; // pixels
const TAP = 300; // milliseconds
const PROMPT = 1000; // milliseconds that a person needs, at least, to allow the microphone

/** @returns {() => void} cancels the recording under way */
export function pushToTalk(chat, { seconds, maxChars }, player, onpress) {
  const { strings } = chat;
  // Base64 holds 6 bits a character. Aim for half of that, as encoders overshoot.
  const bitRate = Math.min(48000, (maxChars * 3) / seconds);
  // Screen readers click and cannot hold: their first click starts, and their second sends.
  const button = iconButton(strings.talk, MICROPHONE, (e) => e.detail || (hold ? send() : press()));
  const clock = el("b", { role: "timer" });
  const hint = el("span", {}, strings.talkHint);
  const panel = el("div.talking", { hidden: "" }, clock, hint, el("i"));
  const tell = (key) => chat.notify(strings[key]);
  let hold;

  async function press(origin) {
    if (hold) return;
    const mine = (hold = { origin, peak: 0, since: performance.now() });
    onpress();
    chat.notify("");
    player.unlock();
    button.classList.add("held");
    try {
      const permission = navigator.permissions?.query({ name: "microphone" });
      const prompts = permission?.then(({ state }) => state === "prompt").catch(() => true);
      mine.stream = await openMicrophone();
      // A prompt can swallow the release. Whoever answered it has let go.
      if ((await prompts) && performance.now() - mine.since > PROMPT && hold === mine) send();
      if (hold === mine) start(mine);
      else release(mine.stream);
    } catch (reason) {
      if (hold === mine) cancel();
      tell(reason in strings ? reason : "micMissing");
    }
  }

  function start(mine) {
    mine.end = record(mine.stream, bitRate);
    mine.since = performance.now();
    player.unlock();
    const analyser = new AnalyserNode(player.context, { fftSize: 8192 });
    const samples = new Float32Array(analyser.fftSize);
    (mine.source = player.context.createMediaStreamSource(mine.stream)).connect(analyser);
    const draw = () => {
      analyser.getFloatTimeDomainData(samples);
      const level = Math.max(...samples);
      const left = seconds - (performance.now() - mine.since) / 1000;
      // A context that is not running hears nothing, which proves nothing.
      mine.peak = Math.max(mine.peak, player.context.state === "running" ? level : 1);
      panel.style.setProperty("--level", Math.sqrt(Math.max(level, 0)));
      clock.textContent = `0:${String(Math.ceil(left)).padStart(2, "0")}`;
      if (left <= 0) send();
    };
    mine.timer = setInterval(draw, 50);
    panel.hidden = false;
    draw();
  }

  function cancel() {
    if (!hold) return;
    const { timer, end, source, stream } = hold;
    hold = null;
    clearInterval(timer);
    panel.hidden = true;
    button.classList.remove("held");
    const clip = end?.();
    source?.disconnect();
    if (stream) release(stream);
    return clip;
  }

  async function send() {
    if (!hold) return;
    const { since, peak } = hold;
    player.unlock(); // For a finger, it is the release that counts as a gesture.
    const clip = cancel();
    if (!clip || performance.now() - since < TAP) tell("talkShort");
    else if (peak < 0.003) tell("talkSilent");
    else chat.ask({ audio: await clip });
  }

  const onHoldKey = (act) => (event) => {
    if (event.key !== " " && event.key !== "Enter") return;
    event.preventDefault();
    if (!event.repeat) act();
  };
  Object.assign(button, {
    className: "talk",
    onkeydown: onHoldKey(press),
    onkeyup: onHoldKey(send),
    onpointerdown(event) {
      if (event.button) return;
      button.setPointerCapture(event.pointerId);
      press(event);
    },
    onpointermove({ x, y }) {
      if (hold?.origin && Math.hypot(x - hold.origin.x, y - hold.origin.y) > SLIDE) cancel();
    },
    onpointerup: send,
    onpointercancel: cancel,
    onblur: cancel,
    oncontextmenu: () => false,
  });
  const escape = (event) => {
    if (!hold || event.key !== "Escape") return;
    event.preventDefault();
    cancel();
  };
  addEventListener("keydown", escape, true);
  addEventListener("blur", cancel);

  chat.slot.append(button);
  chat.form.append(panel);
  return cancel;
}
