"""The organisation's name, logo and colour."""

import re
from io import BytesIO

import pytest
from django.contrib.auth.models import User
from django.core.files.uploadedfile import SimpleUploadedFile
from PIL import Image

from assistant.handoff import mail
from assistant.models import Organisation
from assistant.models.colours import contrast

SCRIPT = b"<script>alert(1)</script>"


@pytest.fixture
def save(db, client):
    client.force_login(User.objects.create_superuser("boss"))
    url = client.get("/admin/assistant/organisation/").url
    return lambda **form: client.post(url, {"name": "A & B", "colour": "#ffd400"} | form)


def logo():
    Image.new("RGB", (900, 300), "red").save(file := BytesIO(), "JPEG")
    return SimpleUploadedFile("logo.html", file.getvalue() + SCRIPT)


def test_they_show_on_the_pages_in_admin_and_in_mail(save, client, mailoutbox):
    save(upload=logo())
    save()
    for path in ("/", "/me/ai", "/admin/"):
        page = client.get(path).text
        assert "· A &amp; B<" in page and "/logo.png?v=" in page and "/theme/ffd400.css" in page
    assert client.get("/public/widget/launcher").json()["colour"] == "#ffd400"
    served = client.get("/logo.png")
    assert served["Content-Type"] == "image/png" and SCRIPT not in served.content

    mail.send("Hello", ["<b>Hi</b>"], ["ana@example.org"])
    (sent,) = mailoutbox
    html = sent.alternatives[0].content
    assert sent.subject == "A & B: Hello" and "Content-ID: <logo>" in sent.message().as_string()
    assert "#ffd400" in html and "cid:logo" in html and "<b>" not in html
    save(remove="on")
    assert client.get("/logo.png").status_code == 404


def test_a_logo_that_could_hold_a_script_is_refused(save):
    svg = SimpleUploadedFile("logo.png", b"<svg xmlns='http://www.w3.org/2000/svg'>" + SCRIPT)
    assert "errorlist" in save(upload=svg).text and not Organisation.current().logo


@pytest.mark.parametrize("colour", ["000000", "ffffff", "ffd400", "002060", "777777"])
def test_any_colour_keeps_its_contrast_in_both_modes(client, colour):
    sheet = client.get(f"/theme/{colour}.css").text
    names = ("link", "accent", "accent-hover", "on-accent")
    pairs = {name: re.findall(rf"--{name}:(.+?);", sheet)[:2] for name in names}
    assert "light-dark(" not in sheet
    assert min(map(contrast, pairs["link"], ["#f5f5f2", "#202624"])) >= 4.5
    for background in ("accent", "accent-hover"):
        assert min(map(contrast, pairs[background], pairs["on-accent"])) >= 4.5
    assert contrast(pairs["accent"][1], "#161a19") >= 3
