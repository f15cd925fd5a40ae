"""The doors in admin: the inbox with one hand-off, and the checks."""

import json
from functools import partial

from django.utils import timezone

from assistant.models import Check, CheckResult, CheckRun, Conversation, Handoff
from benchmarks.doors.chat import talk
from benchmarks.doors.texts import question
from benchmarks.doors.timing import Case, analyse

INBOX, CHECKS = "/admin/assistant/handoff/", "/admin/assistant/check/"


def inbox(site, large):
    made = Conversation.objects.bulk_create(
        Conversation(title=question()) for _ in range(5000 if large else 10)
    )
    handoff, *_ = Handoff.objects.bulk_create(
        Handoff(conversation=each, reason="asked", announce_at=None) for each in made
    )
    talk(handoff.conversation, 250 if large else 1)
    admin, page = site.admin(), f"{INBOX}{handoff.pk}/change/"

    def reply():
        form = {"action": "reply", "text": question(), "seen": handoff.turns().last().pk}
        assert admin.post(page, data=form).is_redirect

    yield Case("The inbox", "10 and 5,000 open hand-offs", partial(admin.get, INBOX))
    yield Case("One hand-off", "2 and 500 messages", partial(admin.get, page))
    yield Case("A reply to it", "2 and 500 messages", reply)


def checks(site, large):
    admin, count = site.admin(), 2000 if large else 10
    questions = [next(site.common.questions) for _ in range(count)]

    def upload():
        """Each time, every check expects another phrase."""
        phrase = question(20)
        lines = (json.dumps({"question": each, "contains": phrase}) for each in questions)
        file = "\n".join(lines).encode()
        assert admin.post(f"{CHECKS}import/", files={"file": file}).is_redirect

    case = partial(Case, sizes="10 and 2,000 checks")
    yield case("Importing checks", call=upload, before=lambda: Check.objects.all().delete())
    yield case("The same, all changed", call=upload)
    _, run = (_ended_run(site.user("root"), failing) for failing in (5, 7))
    analyse()
    yield case("Their list", call=partial(admin.get, CHECKS))
    yield case("A run's estimate", call=partial(admin.post, f"{CHECKS}run/"))
    yield case("Its report", call=partial(admin.get, f"{CHECKS}run/{run.pk}/"))


def _ended_run(user, failing):
    run, text = CheckRun.objects.create(user=user, ended_at=timezone.now()), question(500)
    answer = {"reply": text, "html": f"<p>{text}</p>", "sources": [], "steps": []}
    same = {"run": run, "answer": answer, "ms": 900, "tokens": {"prompt": 4000}, "cost": 0.002}
    CheckResult.objects.bulk_create(
        CheckResult(subject_id=pk, outcome="passed" if pk % failing else "failed", **same)
        for pk in Check.objects.values_list("pk", flat=True)
    )
    return run
