// Starts the chat on /me/ai, with what only staff have: steps, approvals and saved conversations.

import { Chat } from "../chat/chat.js";
import { attachVoice } from "../voice/talk.js";
import { attachApprovals } from "./approval.js";
import { attachConversations } from "./conversations.js";
import { attachSteps } from "./steps.js";

const { thread, voice, ...options } = JSON.parse(document.querySelector("#options").textContent);
const placeholder = document.querySelector(".chat");
const chat = new Chat(options, placeholder.querySelector(".welcome"));

if (voice) attachVoice(chat, voice);
attachSteps(chat);
attachApprovals(chat);
chat.footer.prepend(placeholder.querySelector(".footer span"));
placeholder.replaceWith(chat.node);
chat.show(thread ?? undefined);
attachConversations(chat);
chat.focus();
