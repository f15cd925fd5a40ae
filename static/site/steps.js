// "What the AI did": the tools that it called for an answer.

import { el } from "../chat/dom.js";

/** @param {import("../chat/chat.js").Chat} chat */
export function attachSteps(chat) {
  let live = [];
  chat.on("ask", () => (live = []));
  chat.on("step", ({ turn, step }) => show(turn, (live = [...live, step]), chat.strings));
  chat.on("shown", ({ turn, answer }) => show(turn, answer.steps, chat.strings));
}

function show(turn, steps, strings) {
  const earlier = turn.node.querySelector(".steps");
  earlier?.remove();
  if (!steps.length) return;
  const list = el("ol");
  // Drawn on demand: a long conversation holds hundreds of these, and few are opened.
  const ontoggle = () => list.replaceChildren(...steps.map((step) => describe(step, strings)));
  const details = el(
    "details.steps",
    { ontoggle },
    el("summary", {}, `${strings.steps} (${steps.length})`),
    list,
  );
  details.open = earlier?.open;
  turn.body.before(details);
}

function describe({ tool, args, ok, result }, strings) {
  const failure = !ok && el("span.failed", {}, strings.outcomes[result?.outcome ?? "failed"]);
  if (tool === "search_knowledge") {
    const titles = (result?.passages ?? []).map(({ title }) => el("li", {}, el("bdi", {}, title)));
    const found = titles.length ? el("ul", {}, ...titles) : ok && el("p", {}, strings.nothing);
    return el(
      "li",
      {},
      el("strong", {}, strings.searched),
      " ",
      el("q", { dir: "auto" }, args.query),
      failure,
      found,
    );
  }
  const call = el("strong", { dir: "ltr" }, tool);
  const given =
    Object.keys(args ?? {}).length > 0 && el("code", { dir: "ltr" }, JSON.stringify(args));
  return el(
    "li",
    {},
    call,
    " ",
    given,
    failure,
    ok && el("pre", {}, JSON.stringify(result, null, 2)),
  );
}
