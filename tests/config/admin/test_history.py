"""Who did something, once their account is deleted."""

import re

from django.contrib.auth.models import Group, User
from django.test import Client

from assistant.demo import desk
from knowledge.models import Document
from prompts.models import Prompt


def editor(name):
    client, user = Client(), User.objects.create(username=name, is_staff=True)
    user.groups.add(Group.objects.get(name="Editors"))
    client.force_login(user, "django.contrib.auth.backends.ModelBackend")
    return client


def test_a_deleted_user_is_still_named_in_each_history(db):
    desk.load()
    ana, bob = editor("ana"), editor("bob")
    prompt = f"/admin/prompts/prompt/{Prompt.objects.get(text=desk.SCOPE).pk}/change/"
    ana.post(prompt, {"text": "Printers."})
    form = {"title": "Parking", "text": "Behind the shop.", "audience": "staff"}
    ana.post("/admin/knowledge/document/add/", form)
    document = f"/admin/knowledge/document/{Document.objects.get().pk}/"
    bob.post(f"{document}change/", form)
    User.objects.filter(username="ana").delete()

    assert "<bdi>ana</bdi>" in bob.get(prompt).text
    cells = re.findall("<td>([^<]+)</td>", bob.get(f"{document}history/").text)
    assert cells[:3] == ["ana", "Added.", "bob"]
    assert desk.remove() == ["Sample IT desk"]  # kept, since someone has edited it
