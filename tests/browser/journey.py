"""`make browsers`: one journey in three engines, on a desktop and on a dark phone in Arabic."""

import sys
import threading
import time
import uuid
from pathlib import Path

import pytest
from django.contrib.auth.models import User
from selenium.webdriver import ActionChains, Keys

from assistant.contrib.hr import sample
from assistant.contrib.hr.models import LeaveRequest
from assistant.models import Handoff
from knowledge.models import Document
from tests.assistant.voice.clips import clip_in
from tests.assistant.voice.microphone import RATE, decode
from tests.browser import drivers
from tests.browser.acts import host_page
from tests.browser.test_people import reply_as_a_person
from tests.company import booking
from tests.servers import eventually
from tests.standin import call, hang, say

SHOTS = Path(sys.prefix) / "screenshots"
PASSWORD = "a long enough password"
FIND = """
const root = document.querySelector("parloir-widget")?.shadowRoot ?? document;
const [selector, text] = arguments;
return [...root.querySelectorAll(selector)].findLast(
  (node) => node.getClientRects().length && !node.ariaDisabled && node.textContent.includes(text));
"""
# Two frames, since the chat scrolls in the next one.
SHOW = """
const [node, done] = arguments;
const show = () => done(node.scrollIntoView({ block: "nearest" }));
requestAnimationFrame(() => requestAnimationFrame(show));
"""
SEND_AND_LEAVE = """
const [box, text] = arguments;
box.value = text;
box.dispatchEvent(new KeyboardEvent("keydown", { key: "Enter" }));
setTimeout(() => location.reload());
"""
# Keeps script errors, and counts the sounds that are played to their end.
WATCH = """
window.faults = [];
window.heard = 0;
addEventListener("error", ({ message }) => faults.push(message));
addEventListener("unhandledrejection", ({ reason }) => faults.push(String(reason)));
addEventListener("securitypolicyviolation", ({ blockedURI }) => {
  // The browser itself asks for the tab's icon, even that of its last page.
  if (!blockedURI.includes("/favicon.")) faults.push(blockedURI);
});
const start = AudioBufferSourceNode.prototype.start;
AudioBufferSourceNode.prototype.start = function () {
  this.addEventListener("ended", () => window.heard++);
  start.call(this);
};
"""


class Tab:
    """What a person does, on our pages or in the widget. Selectors serve for any language."""

    def __init__(self, driver, name, lang):
        self.driver, self.name, self.lang = driver, name, lang
        self.run = driver.execute_script

    def open(self, url=None):
        assert not self.run("return window.faults")
        self.driver.get(url) if url else self.driver.refresh()
        self.run(WATCH)

    def find(self, selector, text=""):
        return eventually(lambda: self.run(FIND, selector, text), seconds=30)

    def point(self, selector):
        node = self.find(selector)
        self.driver.execute_async_script(SHOW, node)
        return ActionChains(self.driver, duration=0).move_to_element(node)

    def click(self, selector):
        self.point(selector).click().perform()

    def send(self, text, selector="textarea"):
        self.point(selector).click().send_keys(text, Keys.ENTER).perform()

    def hears(self, act):
        before = self.run("return window.heard")
        act()
        eventually(lambda: self.run("return window.heard") > before, seconds=30)

    def look(self, step):
        SHOTS.mkdir(exist_ok=True)
        time.sleep(0.3)  # WebKit gives the last frame that it painted
        self.driver.save_screenshot(SHOTS / f"{self.name}-{self.lang}-{step}.png")
        assert self.run("return document.documentElement.scrollWidth <= innerWidth"), step
        assert not self.run("return window.faults")


@pytest.fixture(
    scope="module",
    params=[(name, lang) for name in ("chromium", "firefox", "webkit") for lang in ("en", "ar")],
    ids="-".join,
)
def launched(request):
    name, lang = request.param
    size, dark = (drivers.PHONE, True) if lang == "ar" else (drivers.DESKTOP, False)
    with getattr(drivers, name)(size, dark) as driver:
        version, width = (
            driver.capabilities["browserVersion"],
            driver.execute_script("return innerWidth"),
        )
        print(f"\n{name} {version}, {lang}, {width} px")
        assert (
            driver.execute_script("return matchMedia('(prefers-color-scheme: dark)').matches")
            == dark
        )
        yield Tab(driver, name, lang)


@pytest.fixture
def tab(launched, server, hours):
    Document.objects.update(url="")  # so that a citation opens our own page
    yield launched
    try:
        launched.look("last")
    finally:
        launched.driver.get("about:blank")


@pytest.fixture
def staff(tab, server):
    sample.load()
    user = User.objects.get(username="e001")
    user.is_staff = user.is_superuser = True
    user.set_password(PASSWORD)
    user.save()
    tab.open(f"{server.url}/login")
    tab.driver.add_cookie({"name": "django_language", "value": tab.lang})
    tab.open()
    tab.look("sign-in")
    tab.find("[name=username]").send_keys("e001")
    tab.send(PASSWORD, "[name=password]")
    eventually(lambda: tab.driver.current_url.endswith("/me/ai"))
    tab.open()
    return tab


def converse(tab, standin, where, reopen=lambda: None):
    """A cited answer that streams through a reload, one stopped, and one left at once."""
    rest = threading.Event()
    standin.script(
        say(["We open at **nine**", rest, " [1], من الاثنين إلى الجمعة."]), hang(["On Sunday"])
    )
    tab.send("What are the opening hours?")
    tab.find(".text strong", "nine")
    tab.open()
    reopen()
    tab.find("[aria-busy=true] strong", "nine")
    rest.set()
    tab.click(".text button")
    tab.find("[open] > blockquote", "Monday to Friday")
    tab.look(f"{where}-answer")
    document = tab.find(".sources a").get_property("href")

    tab.send("And on Sunday?")
    tab.find(".text", "On Sunday")
    tab.click(".send")
    tab.find(".turn:nth-child(2) .actions")
    eventually(lambda: standin.open_streams == 0)

    standin.script(say("Yes, once."))
    tab.run(SEND_AND_LEAVE, tab.find("textarea"), "Did this arrive?")
    eventually(lambda: tab.run("return !window.faults"))
    tab.open()
    reopen()
    tab.find(".turn:nth-child(3):last-child:has(.actions)", "Yes, once.")
    return document


def talk(tab, standin):
    """A spoken question reaches the model as a sound file, and its answer is read aloud."""
    reply = f"Code {uuid.uuid4().hex}."  # which the server has not spoken before
    standin.script(say(f"# HEARD\nIs it open?\n# REPLY\n{reply}"))
    tab.point(".talk").click_and_hold().perform()
    tab.find(".talking")
    time.sleep(2.5)
    tab.hears(ActionChains(tab.driver).release().perform)
    tab.find(".question", "Is it open?")
    assert_recorded(standin)
    tab.find(".turn:last-child .listen")
    tab.hears(lambda: tab.click(".listen"))


def assert_recorded(standin):
    samples = decode([*filter(None, map(clip_in, standin.requests))][-1])
    assert len(samples) > RATE and samples.max() > 100


def test_staff_ask_confirm_attach_and_reach_a_person(staff, server, standin, tmp_path):
    document = converse(staff, standin, "chat")

    standin.script(call("creer_demande_conges", **booking()), say("Booked."))
    staff.send("Book it")
    staff.find(".approval .primary")
    staff.look("card")
    staff.click(".approval .primary")
    staff.find(".text", "Booked.")
    assert LeaveRequest.objects.count() == 1

    (file := tmp_path / "lease.txt").write_text("The lease ends in March.")
    staff.driver.find_element("css selector", "[type=file]").send_keys(str(file))
    staff.find(".tray [aria-busy=false]", "lease.txt")
    staff.send("When does the lease end?")
    staff.find(".turn:last-child:has(.files) .actions")
    assert "ends in March" in str(standin.requests[-1])

    staff.click(".human")
    staff.find(".handoff .card")
    reply_as_a_person("On my way")
    staff.find(".person", "On my way")
    staff.look("hand-off")

    staff.open(document)
    staff.find("mark", "Monday to Friday")
    staff.look("document")
    staff.open(f"{server.url}/admin/")
    staff.look("dashboard")


def test_staff_talk_and_translate(staff, server, standin):
    talk(staff, standin)
    staff.open(f"{server.url}/me/translate")
    standin.script(say("Bonjour"))
    staff.click("#aloud")
    staff.hears(lambda: staff.send("Good morning"))
    staff.find("#rows .done", "Bonjour")

    staff.click("#aloud")
    staff.click("#record")
    staff.find("[data-state=listening]")
    time.sleep(2.5)
    staff.click("#record")
    staff.find("#rows .done:nth-child(2)")
    assert_recorded(standin)
    staff.look("translate")
    assert staff.find("#download").value_of_css_property("visibility") == "visible"


def test_a_visitor_asks_talks_and_reaches_a_person(tab, server, standin, host_files, widget_origin):
    def reopen():
        if tab.lang == "ar":  # on a phone it does not open by itself
            tab.click(".launcher")

    tab.open(f"{widget_origin}/{host_page(host_files, server, tab.lang)}")
    tab.click(".launcher")
    converse(tab, standin, "widget", reopen)
    talk(tab, standin)

    tab.click(".human")
    tab.send("visitor@example.org", ".handoff input")
    eventually(Handoff.objects.exists)
    reply_as_a_person("Hello from the team")
    tab.find(".person", "Hello from the team")
    tab.look("widget-hand-off")
