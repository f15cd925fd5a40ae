// The list of saved conversations, kept in step with the one on screen.

const list = document.querySelector(".conversations ul");
const dialog = document.querySelector("dialog");
const find = (id) => list.querySelector(`[data-id="${id}"]`);

/** @param {import("../chat/chat.js").Chat} chat */
export function attachConversations(chat) {
  chat.on("conversation", ({ id, question }) => {
    history.replaceState(null, "", `/me/ai${id ? `/${id}` : ""}${location.search}`);
    if (id && question && !find(id)) add(id, question);
  });

  list.addEventListener("click", ({ target }) => {
    const item = target.closest("button")?.closest("li");
    if (!item) return;
    dialog.querySelector("p").textContent = item.querySelector("a").textContent;
    dialog.returnValue = "";
    dialog.onclose = () => dialog.returnValue === "delete" && remove(chat, item);
    dialog.showModal();
  });

  const toggle = document.querySelector(".toggle");
  toggle.onclick = () => (toggle.ariaExpanded = toggle.ariaExpanded !== "true");
}

function add(id, title) {
  const item = document.querySelector("#conversation").content.firstElementChild.cloneNode(true);
  item.dataset.id = id;
  const link = item.querySelector("a");
  link.href = `/me/ai/${id}`;
  link.ariaCurrent = "page";
  link.firstChild.textContent = title.slice(0, 80);
  list.prepend(item);
}

async function remove(chat, item) {
  const { id } = item.dataset;
  const deletion = chat.api.request(`conversations/${id}`, undefined, undefined, "DELETE");
  const alreadyGone = (error) => error.status === 404 || Promise.reject(error);
  if (!(await chat.attempt(deletion.catch(alreadyGone)))) return;
  item.remove();
  if (id === chat.conversation) chat.show();
  chat.focus();
}
