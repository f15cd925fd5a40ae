// The card that asks before a sensitive tool runs, and the record of what became of it.

import { el, holdOff, icon } from "../chat/dom.js";

const CROSS = "M6 6l12 12M18 6L6 18";
const ICONS = { ok: "M5 13l4 4L19 7", unknown: "M12 5v9m0 4v1" };

/** @param {import("../chat/chat.js").Chat} chat */
export function attachApprovals(chat) {
  chat.on("shown", ({ turn, answer }) => addApprovals(chat, turn, answer));
}

function addApprovals(chat, turn, answer) {
  const { approval, transcript, actions } = answer;
  const { strings } = chat;
  const records = actions.map(({ summary, outcome }) =>
    el(
      `p.card.outcome.${outcome}`,
      {},
      icon(ICONS[outcome] ?? CROSS),
      el("strong", {}, strings.outcomes[outcome]),
      el("bdi", {}, summary),
    ),
  );
  turn.body.prepend(...records);
  if (!approval) return;

  const decide = (approve) =>
    chat.ask({ approval: { id: approval.id, approve }, speak: Boolean(transcript) }, turn);
  // The next card may appear just where the last one was tapped.
  const choice = (name, label, approve) =>
    holdOff(el(name, { onclick: ({ target }) => target.ariaDisabled || decide(approve) }, label));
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
  // A new question ends its wait, and only the server knows how: another tab may have answered it.
  const settle = async () => {
    const thread = card.isConnected && (await chat.thread().catch(() => null));
    const stored = thread?.turns?.find((each) => each.turn === answer.turn);
    if (stored && card.isConnected) turn.show(stored);
  };
  chat.on("conversation", settle, { once: true });
}
