"""`make live`: a throwaway site, on the provider that `.env` names or else on a real Ollama."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from contextlib import ExitStack

from playwright.sync_api import expect, sync_playwright

from config.environment import text
from tests.browser.acts import button, send
from tests.live import ollama
from tests.servers import ROOT, eventually, serve

QUESTION = "Explain at length, in twenty numbered sentences, how to claim expenses."
PATIENCE = 600  # seconds
# Of the user's own settings, those that would reach their data or their people.
BLANK = ["DATABASE_URL", "REDIS_URL", "EMAIL_URL", "PARLOIR_URL", "PARLOIR_TOOL_APPS"]
WATCH = """() => {
  window.lengths = new Set();
  const text = () => document.querySelector("[aria-busy=true] .text")?.textContent;
  const changes = {subtree: true, childList: true, characterData: true};
  new MutationObserver(() => lengths.add(text()?.length)).observe(document.body, changes);
}"""


def check(condition, name, detail=""):
    print(f"{'ok' if condition else 'failed':8}{name}", flush=True)
    if not condition:
        sys.exit(detail or 1)


def doctor(env, own):
    command = [sys.executable, ROOT / "manage.py", "doctor"]
    ran = subprocess.run(command, env=os.environ | env, capture_output=True, text=True)
    print(ran.stdout, end="", flush=True)
    if not own:
        check(ran.returncode == 0, "doctor finds no fault", ran.stderr)
        return "Tools are off" in ran.stdout
    check(ran.stdout.startswith("ok"), "doctor gets an answer", ran.stderr)
    check("the server refuses them" in ran.stdout, "doctor sees the refusal of tools")
    check("cuts long prompts: it read" in ran.stdout, "doctor sees the context set too small")
    return True


def sample_checks(env, own):
    command = [sys.executable, ROOT / "manage.py", "answer_check"]
    ran = subprocess.run(command, env=os.environ | env, stdout=subprocess.PIPE, text=True)
    print(ran.stdout, end="", flush=True)
    if own:  # that model is there for its wire, and knows nothing
        check(" 0 not run" in ran.stdout, "Every sample check gets a verdict")
    else:
        check(ran.returncode == 0, "The sample checks pass")


def chat(page, server, toolless):
    username, password = re.search(
        r"shown once. Username: (\S+) +Password: (\S+)", server.log
    ).groups()
    page.goto(f"{server.url}/me/ai")
    page.locator("[name=username]").fill(username)
    page.locator("[name=password]").fill(password)
    page.locator("[name=password]").press("Enter")
    page.locator("textarea").wait_for()

    page.evaluate(WATCH)
    send(page, QUESTION)
    page.locator(".turn :is(.actions, .notice)").first.wait_for()
    check(not page.locator(".turn .notice").count(), "A question is answered", server.log)
    print(f"        {page.locator('.text').inner_text()[:70]!r}")
    pieces = page.evaluate("[...lengths].filter(Boolean).length")
    check(pieces > 1, f"The answer streams, in {pieces} pieces")

    page.goto(f"{server.url}/me/ai")
    send(page, QUESTION)
    expect(page.locator(".text")).not_to_be_empty()
    button(page, "Stop").click()
    shown = page.locator(".text").inner_text()

    def stored():
        page.reload()
        answer = page.locator(".answer")
        return "Stopped." in answer.inner_text() and answer.locator(".text").inner_text()

    check(eventually(stored, 30), f"A stop after {len(shown)} characters keeps the text")

    page.goto(f"{server.url}/admin/")
    said = "Tools are off" in page.locator("#content").inner_text()
    check(said == toolless, f"The dashboard knows that tools are {'off' if toolless else 'on'}")


with ExitStack() as stack:
    env = dict.fromkeys(BLANK, "") | {
        "PARLOIR_HOME": stack.enter_context(tempfile.TemporaryDirectory())
    }
    gemini = text("GEMINI_API_KEY") or text("GEMINI_VERTEX_PROJECT")
    mode = text("PARLOIR_MODE", "gemini").lower()
    own = not (mode == "openai" or (mode == "gemini" and gemini))
    if own:
        env |= stack.enter_context(ollama.running()) | {"PARLOIR_EMBEDDER": "none"}
        env |= {"OPENAI_API_KEY": "", "OPENAI_STT_MODEL": "", "OPENAI_TTS_MODEL": ""}
    server = stack.enter_context(serve(env, "--demo"))
    toolless = doctor(env, own)
    chromium = stack.enter_context(sync_playwright()).chromium
    browser = chromium.launch(
        executable_path=os.environ.get("CHROMIUM") or shutil.which("chromium")
    )
    page = stack.enter_context(browser).new_page(locale="en")
    page.set_default_timeout(1000 * PATIENCE)
    expect.set_options(timeout=1000 * PATIENCE)
    chat(page, server, toolless)
    sample_checks(env, own)
