// Starts the chat on /me/ai, with what only staff have: steps, approvals and saved conversations.

import { Chat } from "../chat/chat.js";
import { attachVoice } from "../voice/talk.js";
import { addApprovals } from "./approval.js";
import { attachConversations } from "./conversations.js";
import { stepList } from "./steps.js";

const { thread, voice, ...options } = JSON.parse(document.querySelector("#options").textContent);
const placeholder = document.querySelector(".chat");
const chat = new Chat(options, placeholder.querySelector(".welcome"));

if (voice) attachVoice(chat, voice);
chat.addEventListener("shown", ({ detail: { turn, answer } }) => {
  addApprovals(chat, turn, answer);
  if (answer.steps.length) turn.body.prepend(stepList(answer.steps, chat.strings));
});
chat.footer.prepend(placeholder.querySelector(".footer span"));
placeholder.replaceWith(chat.node);
chat.show(thread ?? undefined);
attachConversations(chat);
// On a phone, focus would raise the keyboard over the conversation.
if (matchMedia("(pointer: fine)").matches) chat.focus();
