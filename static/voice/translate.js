// The live translation page.

import { Api } from "../chat/api.js";
import { grow } from "../chat/composer.js";
import { el } from "../chat/dom.js";
import { listen } from "./listener.js";
import { Memory } from "./memory.js";
import { Player } from "./player.js";
import { Rows } from "./rows.js";

const PIECES = /.{1,800}(?:\s|$)|.{1,800}/gsu; // short enough for one speech request

const $ = (id) => document.getElementById(id);
const strings = JSON.parse($("strings").textContent);
const { csrfmiddlewaretoken: csrf, text } = $("typed").elements;
const { lang } = document.documentElement;
const api = new Api({ base: "/api/v1/ai/", lang, csrf: csrf.value, strings });
const rows = new Rows($("rows"), api, strings);
const memory = new Memory($("translator").dataset.owner);
const player = new Player(({ text }) => api.json("tts", { text }));
const tell = (message) => ($("problem").textContent = message);

let listener = null;
let playing = false;
let returning = false; // whether the page is only being loaded in another language
let spoken = Promise.resolve();

rows.restore(memory.state.rows);
rows.onchange = (rows) => memory.keep({ rows });
text.value = memory.state.typed;
grow(text);
text.oninput = () => {
  memory.keep({ typed: text.value });
  grow(text);
};
for (const option of $("target").options) option.selected ||= option.value === memory.target;
$("target").onchange = () => (memory.target = $("target").value);
// A page that comes back from the browser's cache would overwrite the rows added since.
addEventListener("pageshow", ({ persisted }) => persisted && location.reload());

function translate(input) {
  const target = $("target").value;
  const translation = rows.add(input, target);
  // Replies come in any order, and are read in the order of the speech.
  spoken = spoken.then(async () => {
    const pieces = (await translation).match(PIECES) ?? [];
    if ($("aloud")?.checked) for (const text of pieces) player.add({ text }, target);
  });
}

async function start() {
  tell("");
  player.unlock();
  $("record").disabled = true;
  try {
    listener = await listen(player.context, {
      onclip: (clip) => translate(clip.then((audio) => ({ audio }))),
      onlevel: (level) => $("record").style.setProperty("--level", Math.sqrt(level)),
      onend(unplugged) {
        listener = null;
        if (unplugged) tell(strings.micMissing);
        draw();
      },
    });
  } catch (reason) {
    tell(strings[reason] ?? strings.micMissing);
  }
  $("record").disabled = false;
  $("record").focus();
  draw();
}

// Through loudspeakers, the microphone would hear the translation and translate it again.
// So the voice waits for the speaker to pause, and the microphone is deaf while it talks.
const takingTurns = () => listener && !$("headphones").checked;
player.ready = () => takingTurns() && listener.quiet();
player.onerror = () => tell(strings.speechFailed);
player.onplaying = (now) => {
  playing = now;
  draw();
};

function draw() {
  const deaf = Boolean(playing && takingTurns());
  listener?.deafen(deaf);
  $("translator").dataset.state = deaf ? "speaking" : listener ? "listening" : "idle";
}

$("record").onclick = () => (listener ? listener.stop() : start());
$("headphones")?.addEventListener("change", draw);
$("aloud")?.addEventListener("change", (e) => (e.target.checked ? player.unlock() : player.stop()));

$("typed").onsubmit = (event) => {
  event.preventDefault();
  const typed = text.value.trim();
  const { limit } = text.dataset;
  if ([...typed].length > limit) return tell(strings.tooLong.replace("{limit}", limit));
  tell("");
  if (typed) translate({ text: typed });
  text.value = "";
  text.oninput();
};
text.onkeydown = (event) => {
  // Enter also picks a word in Chinese input methods, which Safari marks only with code 229.
  if (event.key !== "Enter" || event.shiftKey || event.isComposing || event.keyCode === 229) return;
  event.preventDefault();
  $("typed").requestSubmit();
};

$("download").onclick = async ({ currentTarget: button }) => {
  if (button.ariaDisabled) return;
  button.ariaDisabled = true;
  const transcript = await rows.save();
  button.ariaDisabled = null;
  // The byte order mark tells older editors that this is UTF-8.
  const href = URL.createObjectURL(new Blob(["\ufeff", transcript], { type: "text/plain" }));
  el("a", { href, download: "transcript.txt" }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
};

// Nothing is kept on the server, so closing the tab would lose the transcript.
addEventListener("change", ({ target }) => (returning = target.name === "language"), true);
addEventListener("beforeunload", (event) => {
  if (listener || (rows.unsaved && !returning)) event.preventDefault();
  returning = false;
});
