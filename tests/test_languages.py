"""Every catalogue is whole, and what the product itself says comes in the language asked for."""

import ast
import re
from io import BytesIO
from pathlib import Path

import pytest
from asgiref.sync import sync_to_async
from axes.models import AccessAttempt
from babel.messages.extract import DEFAULT_KEYWORDS, extract
from babel.messages.pofile import read_po
from django.conf import settings
from django.contrib.auth.forms import SetPasswordForm
from django.contrib.auth.models import User
from django.utils import translation
from django.utils.translation.template import templatize
from knox.models import AuthToken
from selectolax.lexbor import LexborHTMLParser

from assistant.contrib.hr import sample
from prompts import languages
from tests.clients import CHAT, PUBLIC_CHAT, abearer, in_process
from tests.company import booking
from tests.standin.script import call, quota

ROOT = Path(__file__).parent.parent
PRODUCT = ("assistant", "config", "knowledge", "prompts", "templates")
KEYWORDS = DEFAULT_KEYWORDS | {
    "gettext_lazy": None,
    "gettext_noop": None,
    "ngettext_lazy": (1, 2),
    "pgettext_lazy": ((1, "c"), 2),
}
# Of products, headers, keys and stored rows, and the examples in help texts.
NAMES = """Parloir Gemini Markdown Script Streamable Authorization Bearer Control Command Mac
    Editors Support General default embedding gemini news tickets"""
PLACEHOLDER = re.compile(r"%(?:\(\w+\))?[sd]|\{\w+\}")

each_language = pytest.mark.parametrize("lang", sorted(set(languages.NAMES) - {"en"}))


def marked(path):
    code = path.read_text()
    if path.suffix != ".py":  # Django's rendering of a template as calls, whose indents are noise
        code = re.sub(r"(?m)^\s+", "", templatize(code))
    return {
        (context, id) for _, id, _, context in extract("python", BytesIO(code.encode()), KEYWORDS)
    }


@pytest.fixture(scope="module")
def source():
    paths = [path for folder in PRODUCT for path in (ROOT / folder).rglob("*")]
    return set().union(*(marked(p) for p in paths if p.suffix in {".py", ".html", ".txt"}))


def catalogue(lang):
    folder = settings.LOCALE_PATHS[0] / translation.to_locale(languages.locale(lang))
    with (folder / "LC_MESSAGES/django.po").open("rb") as file:
        return read_po(file, abort_invalid=True)


def forms(text):
    return [text] if isinstance(text, str) else text


@pytest.mark.xdist_group("source")
@each_language
def test_a_catalogue_holds_the_strings_of_the_source_and_no_other(source, lang):
    held = {(message.context, message.id) for message in catalogue(lang) if message.id}
    assert held == source, "Update the catalogues: see docs/languages.md."


@each_language
def test_every_string_is_translated_and_keeps_its_placeholders(lang):
    header, *messages = whole = catalogue(lang)
    assert not header.fuzzy
    for message in messages:
        wanted = sorted(PLACEHOLDER.findall(forms(message.id)[0]))
        assert not message.fuzzy, message.id
        assert len(forms(message.string)) == (whole.num_plurals if message.pluralizable else 1)
        for text in forms(message.string):
            assert text and sorted(PLACEHOLDER.findall(text)) == wanted, message.id


@each_language
async def test_a_degraded_reply_comes_in_the_language_asked_for(db, standin, settings, lang):
    settings.PARLOIR_EMBEDDER = "none"
    standin.script(quota(per="Day"))
    async with in_process(headers={"Accept-Language": "en"}) as client:
        answer = (await client.post(PUBLIC_CHAT, json={"message": "Hi", "lang": lang})).json()
    apology = "Sorry, the assistant is unavailable right now. Please try again in a moment."
    assert answer["degraded"] and catalogue(lang)[apology].string in answer["reply"]


@pytest.mark.parametrize(
    ("lang", "words"),
    [
        ("mn", "3 өдрийн чөлөө (RTT) захиалах"),
        ("ar", "(عدد الأيام: 3)"),
        ("zh", "申请 3 天"),
        ("fr", "Poser 3 jours de RTT"),
        ("ru", "Оформить RTT на 3 дня"),
        ("es", "Solicitar 3 días de RTT"),
    ],
)
async def test_an_approval_card_comes_in_the_language_asked_for(db, standin, settings, lang, words):
    settings.PARLOIR_EMBEDDER = "none"
    await sync_to_async(sample.load)()
    standin.script(call("creer_demande_conges", **booking()))
    async with in_process(headers=await abearer("e001")) as client:
        answer = (await client.post(CHAT, json={"message": "Book it", "lang": lang})).json()
    assert words in answer["approval"]["summary"]


@each_language
def test_django_s_advice_on_passwords_is_never_left_in_english(lang):
    with translation.override(languages.locale(lang)):
        for again in ("1234", "other"):
            form = SetPasswordForm(User(), {"new_password1": "1234", "new_password2": again})
            shown = f"{form.errors['new_password2'].as_text()} {form['new_password1'].help_text}"
            assert "password" not in shown.lower()


def test_admin_in_mongolian_has_latin_letters_only_in_names(db, client):
    root = User.objects.create_superuser("админ", password="нууц")
    client.force_login(root, "django.contrib.auth.backends.ModelBackend")
    AuthToken.objects.create(root)
    AccessAttempt.objects.create(username="хэн", ip_address="192.0.2.1", failures_since_start=1)
    client.cookies[settings.LANGUAGE_COOKIE_NAME] = "mn"
    menu = client.get("/admin/").context["app_list"]
    pages = {m[url] for app in menu for m in app["models"] for url in ("admin_url", "add_url")}
    words = set()
    for url in {"/admin/", f"/admin/auth/user/{root.pk}/password/", *filter(None, pages)}:
        page = LexborHTMLParser(client.get(url, follow=True).text)
        if url == "/admin/auth/group/add/":
            assert not re.search("Can |auth token|access log|historical", page.text())
        page.strip_tags(["script", "code", "pre", "textarea", "select"])
        buttons = [each.attributes.get("value") or "" for each in page.css("[type=submit]")]
        text = " ".join([page.text(separator=" "), *buttons])
        words |= set(re.findall(r"(?<![\w./])[A-Z]?[a-z]{3,}(?![\w/]|[.:][\w/])", text))
    assert words <= set(NAMES.split())
    assert "Choose all %s" in client.get("/admin/jsi18n/").text


def test_no_message_hides_from_the_catalogues_in_an_f_string():
    def is_marking(node):
        name = isinstance(node, ast.Call) and ast.unparse(node.func).rpartition(".")[2]
        return name in KEYWORDS

    def holds(node, test):
        return any(map(test, ast.walk(node)))

    def is_f_string(node):
        return isinstance(node, ast.JoinedStr)

    hidden = [
        f"{path}:{node.lineno}"
        for folder in PRODUCT
        for path in (ROOT / folder).rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text()))
        if (is_f_string(node) and holds(node, is_marking))
        or (is_marking(node) and holds(node, is_f_string))
    ]
    assert not hidden
