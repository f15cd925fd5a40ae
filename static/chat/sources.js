// The passages that an answer cites, each opened by its citation.

import { el } from "./dom.js";

/** @param {{n: number, title: string, content: string, url: string | null}[]} sources */
export function sourceList(sources, strings) {
  const list = el("div.sources", { role: "group", "aria-label": strings.sources });
  for (const { n, title, content, url } of sources) {
    const link = { href: url, target: "_blank", rel: "noopener noreferrer", dir: "ltr" };
    list.append(
      el(
        "details",
        { "data-source": n },
        el("summary", {}, el("span.cite", {}, String(n)), el("bdi", {}, title)),
        el("blockquote", { dir: "auto" }, content),
        /^https?:\/\//i.test(url) && el("a", link, url),
      ),
    );
  }
  return list;
}

/** Handles a click anywhere in a turn. @param {MouseEvent} event */
export function showCited({ target, currentTarget }) {
  const source = currentTarget.querySelector(`[data-source="${Number(target.dataset.n)}"]`);
  if (!source) return;
  source.open = true;
  source.firstChild.focus({ preventScroll: true });
  source.scrollIntoView({ block: "nearest" });
}
