// "What the AI did": the tools that it called for an answer.

import { el } from "../chat/dom.js";

/** @param {{tool: string, args: object, ok: boolean, result: any}[]} steps */
export function stepList(steps, strings) {
  const list = el("ol");
  // Drawn on demand: a long conversation holds hundreds of these, and few are opened.
  const ontoggle = () => list.replaceChildren(...steps.map((step) => describe(step, strings)));
  return el("details.steps", { ontoggle }, el("summary", {}, `${strings.steps} (${steps.length})`), list);
}

function describe({ tool, args, ok, result }, strings) {
  const failure = !ok && el("span.failed", {}, strings.outcomes.failed);
  if (tool === "search_knowledge") {
    const titles = (result?.passages ?? []).map(({ title }) => el("li", {}, el("bdi", {}, title)));
    const found = titles.length ? el("ul", {}, ...titles) : ok && el("p", {}, strings.nothing);
    return el("li", {}, el("strong", {}, strings.searched), " ", el("q", { dir: "auto" }, args.query), failure, found);
  }
  const call = el("strong", { dir: "ltr" }, tool);
  const given = Object.keys(args ?? {}).length > 0 && el("code", { dir: "ltr" }, JSON.stringify(args));
  return el("li", {}, call, " ", given, failure, ok && el("pre", {}, JSON.stringify(result, null, 2)));
}
