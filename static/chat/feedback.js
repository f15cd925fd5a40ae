// Thumbs up and down, with an optional comment.

import { el, iconButton } from "./dom.js";

const THUMB = "M7 10H3v11h4zl4-7q3 0 3 3l-1 4h6q2 0 2 2l-2 7q-.5 2-2 2H7";

/** Adds the thumbs to an answer's row of actions. */
export function addFeedback(chat, answer, actions) {
  const { strings } = chat;
  let { rating } = answer;
  let form;
  const thumbs = [1, -1].map((value) =>
    iconButton(value > 0 ? strings.helpful : strings.unhelpful, THUMB, () => rate(value)),
  );
  const mark = () =>
    thumbs.forEach((thumb, down) => (thumb.ariaPressed = rating === (down ? -1 : 1)));
  const save = (body) =>
    chat.post("feedback", { conversation: answer.conversation, turn: answer.turn, ...body });

  async function rate(value) {
    const chosen = rating === value ? null : value;
    if (!(await chat.attempt(save({ rating: chosen })))) return;
    rating = answer.rating = chosen;
    mark();
    form?.remove();
    if (rating) askForComment(thumbs[rating > 0 ? 0 : 1]);
  }

  function askForComment(thumb) {
    const label = strings.comment;
    const input = el("input", {
      "aria-label": label,
      placeholder: label,
      maxlength: 1000,
      dir: "auto",
    });
    const onsubmit = async (event) => {
      event.preventDefault();
      if (!(await chat.attempt(save({ rating, comment: input.value })))) return;
      const thanks = el("p.muted", {}, strings.thanks);
      form.replaceWith(thanks);
      form = thanks;
      chat.announce(strings.thanks);
      thumb.focus();
    };
    form = el("form.row", { onsubmit }, input, el("button", {}, strings.send));
    actions.after(form);
    form.scrollIntoView({ block: "nearest" });
  }

  thumbs[1].classList.add("down");
  mark();
  actions.append(...thumbs);
}
