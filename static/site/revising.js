// Editing the last question, and asking for another answer. Either takes the old turn's place,
// unless that one is rated.

import { el, iconButton } from "../chat/dom.js";
import { RETRY, Turn } from "../chat/turn.js";

const PENCIL = "M4 20l1-5L16 4l4 4L9 19zM14 6l4 4";
const NOT_RUN = ["declined", "expired"];

/** @param {import("../chat/chat.js").Chat} chat @param {number} maxLength */
export function attachRevising(chat, maxLength) {
  const { strings } = chat;
  // What the team has been given stays as it is.
  const handed = (last) => chat.node.classList.toggle("handed", last);
  // Once a question is stored, trying it again must not store it twice.
  chat.on("start", ({ request, turn }) => {
    const open = chat.handoff.thread.handoff === "open";
    handed(open);
    if (request.message) request.replace = open ? null : turn.id;
  });
  chat.on("handoff", ({ handoff, team }) => handed(Boolean(handoff) && !team.resumed));
  chat.on("shown", ({ turn, answer }) => {
    const actions = turn.body.querySelector(".actions");
    const question = turn.question.textContent;
    actions?.querySelector(".retry")?.remove();
    if (!question || answer.handoff || !(answer.reply || answer.stopped)) return;
    if (answer.actions.some(({ outcome }) => !NOT_RUN.includes(outcome))) return;
    const label = answer.stopped || answer.degraded ? strings.retry : strings.another;
    const ask = (message) => replace(chat, turn, message, answer.rating);
    const buttons = [
      iconButton(label, RETRY, () => ask(question)),
      iconButton(strings.edit, PENCIL, () => edit(chat, turn, maxLength, ask)),
    ];
    for (const button of buttons) actions.appendChild(button).classList.add("retry");
  });
}

function edit(chat, turn, maxLength, ask) {
  const { strings } = chat;
  const open = turn.node.querySelector(".editor textarea");
  if (open) return open.focus();
  const close = () => {
    form.remove();
    chat.focus();
  };
  const onsubmit = (event) => {
    event.preventDefault();
    const message = input.value.trim();
    if ([...message].length > maxLength) chat.notify(strings.tooLong.replace("{limit}", maxLength));
    else if (message) ask(message);
  };
  const onkeydown = (event) => {
    if (event.isComposing || event.keyCode === 229) return;
    if (event.key === "Escape") close();
    if (event.key === "Enter" && !event.shiftKey) onsubmit(event);
  };
  const attributes = { rows: 3, dir: "auto", "aria-label": strings.edit, onkeydown };
  const input = el("textarea", attributes, turn.question.textContent);
  const form = el(
    "form.editor",
    { onsubmit },
    input,
    el("button", { type: "button", onclick: close }, strings.cancel),
    el("button.primary", {}, strings.send),
  );
  turn.node.prepend(form);
  input.focus();
  input.selectionStart = input.value.length;
}

/** If the server refuses, the old turn comes back as it was, with any text being edited. */
async function replace(chat, old, message, rated) {
  if (!old.node.isConnected || (rated && old.node.nextSibling)) return;
  const turn = new Turn(chat, message);
  // A question that takes another's place keeps its files.
  turn.node.prepend(old.node.querySelector(".files")?.cloneNode(true) ?? "");
  const waiting = new AbortController();
  const started = () =>
    rated
      ? old.node.querySelector(".editor")?.remove()
      : chat.emit("replaced", { from: old.question.textContent, to: message });
  chat.on("start", started, { once: true, signal: waiting.signal });
  chat.focus();
  old.node[rated ? "after" : "replaceWith"](turn.node);
  await chat.ask({ message, replace: old.id }, turn);
  waiting.abort();
  if (turn.id) return;
  chat.notify(turn.node.querySelector(".notice span")?.textContent ?? "");
  turn.node.replaceWith(old.node);
}
