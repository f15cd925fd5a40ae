// The card that asks before a sensitive tool runs, and the record of what became of it.

import { el, icon } from "../chat/dom.js";

/** @param {import("../chat/chat.js").Chat} chat */
export function attachApprovals(chat) {
  chat.on("shown", ({ turn, answer }) => addApprovals(chat, turn, answer));
}

function addApprovals(chat, turn, { approval, transcript, actions = [] }) {
  const { strings } = chat;
  const records = actions.map(({ summary, outcome }) =>
    el(
      `p.card.outcome.${outcome}`,
      {},
      icon(outcome === "ok" ? "M5 13l4 4L19 7" : "M6 6l12 12M18 6L6 18"),
      el("strong", {}, strings.outcomes[outcome]),
      el("bdi", {}, summary),
    ),
  );
  turn.body.prepend(...records);
  if (!approval) return;

  const decide = (approve) =>
    chat.ask({ approval: { id: approval.id, approve }, speak: Boolean(transcript) }, turn);
  const choice = (name, label, approve) => el(name, { onclick: () => decide(approve) }, label);
  const card = el(
    "div.card.approval",
    { role: "group", "aria-label": strings.approval },
    el("p.muted", {}, strings.approval),
    el("p", { dir: "auto" }, approval.summary),
    el(
      "div",
      {},
      choice("button.primary", strings.confirm, true),
      choice("button", strings.decline, false),
    ),
  );
  turn.body.querySelector(".actions").before(card);
  // A new question declines it, once the server has received that question.
  const declined = { actions: [{ summary: approval.summary, outcome: "declined" }] };
  const settle = () => {
    if (!card.isConnected) return;
    card.remove();
    addApprovals(chat, turn, declined);
  };
  chat.on("conversation", settle, { once: true });
}
