// Sends each form that has `data-into`, and shows the server's HTML in the element of that id.
// `data-with` names a field of another form to send too.

for (const form of document.querySelectorAll("form[data-into]")) {
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    const target = document.getElementById(form.dataset.into);
    if (target.ariaBusy) return;
    const body = new URLSearchParams(new FormData(form));
    const extra = document.getElementById(form.dataset.with);
    if (extra) body.set(extra.name, extra.value);

    target.ariaBusy = "true";
    target.replaceChildren(document.createElement("progress"));
    try {
      // A redirect means that the session has ended.
      const response = await fetch(form.action, { method: "POST", body, redirect: "error" });
      if (!response.ok) throw new Error(response.statusText);
      target.innerHTML = await response.text();
    } catch {
      const note = { className: "errornote", role: "alert", textContent: form.dataset.failure };
      target.replaceChildren(Object.assign(document.createElement("p"), note));
    }
    target.ariaBusy = null;
  });
}
