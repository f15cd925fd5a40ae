// Starts the chat on /me/ai, with what only staff have: steps, approvals and saved conversations.

import { Chat } from "../chat/chat.js";
import { keepTyped, stored } from "../chat/storage.js";
import { attachVoice } from "../voice/talk.js";
import { attachApprovals } from "./approval.js";
import { attachFiles } from "./attachments.js";
import { attachConversations } from "./conversations.js";
import { attachHandoff } from "./handoff.js";
import { attachRevising } from "./revising.js";
import { attachSteps } from "./steps.js";

const { thread, voice, notice, files, ...options } = JSON.parse(document.querySelector("#options").textContent);
const placeholder = document.querySelector(".chat");
const welcome = placeholder.querySelector(".welcome");
const chat = new Chat(options, welcome);

for (const button of welcome.querySelectorAll(".suggestions button")) {
  button.onclick = () => chat.ask({ message: button.textContent });
}
if (voice) attachVoice(chat, voice);
attachFiles(chat, files, options.maxLength);
attachSteps(chat);
attachApprovals(chat);
attachHandoff(chat);
attachRevising(chat, options.maxLength);

const replies = placeholder.querySelector(".footer select");
replies.value = stored("localStorage", "parloir-replies") ?? (options.auto ? "auto" : "page");
chat.auto = replies.value === "auto";
replies.onchange = () => {
  chat.auto = replies.value === "auto";
  stored("localStorage", "parloir-replies", replies.value);
};

chat.footer.prepend(...placeholder.querySelector(".footer").children);
placeholder.replaceWith(chat.node);
chat.show(thread ?? undefined);
chat.notify(notice);
attachConversations(chat);
const resend = keepTyped(chat, () => `parloir-typed:${options.user}:${chat.conversation ?? ""}`);
resend();
chat.focus();
