// The upload page: shows how much has been sent, then follows each file until it is indexed.

import { poller } from "../admin-site/polling.js";

const form = /** @type {HTMLFormElement} */ (document.querySelector("#upload"));
const files = /** @type {HTMLInputElement} */ (form.querySelector("[type=file]"));
const submit = /** @type {HTMLInputElement} */ (form.querySelector("[type=submit]"));
const progress = /** @type {HTMLProgressElement} */ (form.querySelector("progress"));
const failure = /** @type {HTMLElement} */ (form.querySelector("[role=alert]"));
const outcomes = /** @type {HTMLElement} */ (document.querySelector("#outcomes"));
const FORM_BYTES = 64 * 1024; // what a request holds besides the files

/**
 * Take the outcomes from a fresh copy of this page. False if it is another page, such as sign-in.
 * @param {string} html
 */
function show(html) {
  const fresh = new DOMParser().parseFromString(html, "text/html").querySelector("#outcomes");
  if (fresh && fresh.innerHTML !== outcomes.innerHTML) outcomes.replaceChildren(...fresh.childNodes);
  return Boolean(fresh);
}

/** @param {AbortSignal} signal */
async function refresh(signal) {
  show(await (await fetch(location.href, { signal })).text());
}

const follow = poller(outcomes, refresh, 300, 5000);

files.addEventListener("change", () => {
  const chosen = [...(files.files ?? [])];
  const bytes = chosen.reduce((sum, file) => sum + file.size, FORM_BYTES);
  const over = bytes > Number(files.dataset.maxBytes) || chosen.length > Number(files.dataset.maxCount);
  files.setCustomValidity(over ? (form.dataset.limits ?? "") : "");
  if (over) files.reportValidity();
});

form.addEventListener("submit", (event) => {
  event.preventDefault();
  const request = new XMLHttpRequest(); // fetch cannot tell how much it has sent
  request.upload.onprogress = ({ loaded, total }) => (progress.value = loaded / total);
  request.onloadend = () => {
    const taken = request.status === 200 && show(request.responseText);
    if (taken) {
      form.reset();
      outcomes.scrollIntoView({ block: "nearest" });
    }
    failure.hidden = taken;
    progress.hidden = true;
    submit.disabled = false;
    follow();
  };
  request.open("POST", location.href);
  request.timeout = 30 * 60_000;
  request.send(new FormData(form));
  progress.value = 0;
  progress.hidden = false;
  submit.disabled = failure.hidden = true;
});

follow();
