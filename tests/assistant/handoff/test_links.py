"""The link that leads a visitor back to their thread."""

from datetime import timedelta

from assistant.handoff import links
from assistant.models import Handoff, Turn
from tests.assistant.handoff.conftest import handed_over, press


def test_the_link_shows_its_thread_alone_and_an_answer_there_reopens_once(sam, client, settings):
    settings.PARLOIR_RATE_PUBLIC = "2/d"
    handoff, _ = handed_over("<i>Parcel</i>"), handed_over("Another's")
    press(sam, handoff, "reply_and_close", text="Monday.")
    page = client.get(link := links.path(handoff)).text
    assert "&lt;i&gt;Parcel" in page and "Monday." in page and "Another" not in page
    assert str(handoff.conversation_id) not in page
    form = {"seen": Turn.objects.last().pk, "message": "Which Monday?"}
    assert [client.post(link, form).status_code for _ in range(2)] == [302, 302]
    refused = client.post(link, form | {"message": "Kept"}).text
    assert "Too many requests" in refused and "Kept</textarea>" in refused
    handoff.refresh_from_db()
    assert handoff.is_open and handoff.unread == 1


def test_a_link_ends_with_time_or_a_corrected_address_and_cannot_be_made_up(
    db, client, monkeypatch
):
    handoff = handed_over()
    link = links.path(handoff)
    for wrong in ("/thread", link[:-2], f"{link}é", f"/thread?key={handoff.watch_key}"):
        assert client.get(wrong).status_code == 404
    with monkeypatch.context() as patch:
        patch.setattr(links, "LIFETIME", timedelta(seconds=-1))
        assert client.get(link).status_code == 404
    assert client.get(link).status_code == 200
    Handoff.objects.update(email="right@example.com")
    assert client.post(link, {"seen": 0, "message": "Hello"}).status_code == 404
