"""Admin's first page. Each tile shows only to those who may open the list that it links to."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, cast

from django.conf import settings
from django.contrib.auth.models import User
from django.http import HttpRequest
from django.urls import reverse
from django.utils import formats, timezone
from django.utils.text import Truncator
from django.utils.translation import gettext as _

from assistant import demo
from assistant.chat import faults, spend
from assistant.conversations import privacy
from assistant.insights import trends
from assistant.insights.charts import whole
from assistant.insights.costs import budget
from assistant.insights.costs.figures import Cost, Statement
from assistant.models import Assistant, Check, Fault, Gap, Handoff, McpServer, McpTool, Tally
from assistant.models.assistants import several
from assistant.service import chat_model, gemini
from assistant.tools import dashboard_opened
from knowledge.embedding import indexing
from knowledge.models import Collection, Document, Source
from knowledge.sources import schedule
from prompts.assembly import live_layers

PERIODS = ("7", "30", "90")  # days


@dataclass(frozen=True)
class Tile:
    title: str
    figure: str
    url: str
    note: str = ""
    alarming: bool = False


@dataclass(frozen=True)
class Task:
    title: str
    hint: str
    done: bool
    url: str = ""


def context(request: HttpRequest) -> dict[str, Any]:
    choices = several()
    chosen = next((each for each in choices if each.slug == request.GET.get("assistant")), None)
    page: dict[str, Any] = {"title": _("Dashboard"), "tiles": list(_tiles(request, chosen))}
    page |= {"assistants": choices, "chosen": chosen}
    if not request.user.has_perm("assistant.view_statistics"):
        return page
    found = faults.current()
    page |= {"new": not Tally.objects.exists(), "warnings": list(_warnings())}
    month = Statement(timezone.localdate())
    page["tiles"] += _cost(month, chosen)
    page["warnings"] += budget.warnings(month)
    page["faults"] = [(_headline(fault), fault.message) for fault in found]
    page["faults"] += _mcp_faults()
    tasks = _tasks(request, found)
    # Either of the first two tasks gives knowledge, and not everyone wants checks or a widget.
    site, files, *needed, _checks, _widget = (task.done for task in tasks)
    if page["new"] or not ((site or files) and all(needed)):
        page |= {"tasks": tasks, "done": sum(task.done for task in tasks)}
    if not page["new"]:
        period = days if (days := request.GET.get("days")) in PERIODS else "30"
        page |= {"periods": PERIODS, "period": period} | trends.context(
            int(period), chosen.pk if chosen else None
        )
    return page


def _link(request: HttpRequest, app: str, model: str) -> str:
    """A model's list, or nothing when the user may not open it."""
    allowed = any(request.user.has_perm(f"{app}.{verb}_{model}") for verb in ("view", "change"))
    return reverse(f"admin:{app}_{model}_changelist") if allowed else ""


def _tiles(request: HttpRequest, chosen: Assistant | None) -> Iterator[Tile]:
    own = f"assistant={chosen.slug}" if chosen else ""
    if url := _link(request, "assistant", "handoff"):
        waiting = Handoff.objects.filter(state=Handoff.State.OPEN)
        waiting = waiting.filter(conversation__assistant=chosen) if chosen else waiting
        url += "?state__exact=open" + (own and f"&{own}")
        yield Tile(_("Open hand-offs"), whole(waiting.count()), url)
    if url := _link(request, "assistant", "gap"):
        gaps = privacy.readable(request, Gap.objects.filter(state=Gap.State.OPEN))
        gaps = gaps.filter(Gap.asked_of(chosen.pk)) if chosen else gaps
        yield Tile(_("Knowledge gaps"), whole(gaps.count()), url + (own and f"?{own}"))
    if url := _link(request, "knowledge", "fragment"):
        index = indexing.status()
        note = _("Pending: %(pending)s. Failed: %(failed)s.") % vars(index)
        state = "?state=failed" if index.failed else "?state=pending" if index.pending else ""
        note = f"{note} {index.error}" if state else _("Up to date.")
        alarming = bool(index.failed or index.error)
        yield Tile(_("Indexed fragments"), whole(index.indexed), url + state, note, alarming)
    shown = Collection.objects.shown_to(cast(User, request.user))
    outdated = Document.objects.filter(outdated=True, collection__in=shown)
    if (url := _link(request, "knowledge", "document")) and (count := outdated.count()):
        titles = outdated.order_by("title").values_list("title", flat=True)[:3]
        note = Truncator(", ".join(titles) + ("…" if count > 3 else "")).chars(120)
        url += "?outdated__exact=1"
        yield Tile(_("Documents behind their file"), whole(count), url, note, alarming=True)
    failing = schedule.failing().filter(collection__in=shown)
    if (url := _link(request, "knowledge", "source")) and failing:
        note = Truncator(", ".join(map(str, failing))).chars(120)
        yield Tile(_("Sources that keep failing"), whole(len(failing)), url, note, True)
    lost = Check.objects.filter(lost=True, **{"assistant": chosen} if chosen else {})
    if (url := _link(request, "assistant", "check")) and lost.exists():
        questions = lost.shown_to(request.user).values_list("question", flat=True)
        note, url = Truncator(" · ".join(questions)).chars(60), url + "?search=lost"
        if questions:
            title = _("Checks whose source is no longer found")
            yield Tile(title, whole(len(questions)), url, note, alarming=True)
    of_apps: Any = dashboard_opened.send(None, request=request)
    for _receiver, tiles in of_apps:
        yield from (Tile(title, whole(number), address) for title, number, address in tiles)


def _cost(month: Statement, chosen: Assistant | None) -> Iterator[Tile]:
    title, url = _("Cost this month"), reverse("admin:assistant_usage_changelist")
    if month.lines and chosen:
        own = month.by(lambda line: line.assistant).get(chosen.pk, Cost())
        yield Tile(title, str(own), f"{url}?assistant={chosen.slug}")
    elif month.lines:
        yield Tile(title, str(month.total), url, budget.standing(month))


def _headline(fault: Fault) -> str:
    if fault.kind != Fault.Kind.FAILED:
        return faults.without_tools(fault.model, fault.kind)
    when = formats.localize(timezone.localtime(fault.seen_at))
    return _("The last call to %(model)s failed (%(when)s).") % {"model": fault.model, "when": when}


def _mcp_faults() -> Iterator[tuple[str, str]]:
    servers = list(McpServer.objects.all())
    for server in servers:
        if server.error:
            yield _("The MCP server %s is not available.") % server, server.error
    if servers and (changed := McpTool.objects.filter(suspended=True, listed=True)):
        names = Truncator(", ".join(map(str, changed))).chars(200)
        yield _("These MCP tools changed, and are off until a superuser reviews them:"), names


def _connection(found: list[Fault]) -> Task:
    name = chat_model().name
    failing = any((fault.model, fault.kind) == (name, Fault.Kind.FAILED) for fault in found)
    retry = _("The last call failed. Fix the cause above, then test the connection.")
    if settings.PARLOIR_MODE == "openai":
        return Task(_("Connect %(model)s") % {"model": name}, retry, not failing)
    if gemini().service.configured:
        return Task(_("Connect Gemini"), retry, not failing)
    hint = _("Set GEMINI_API_KEY in .env, restart, then test the connection.")
    return Task(_("Connect Gemini"), hint, False)


def _tasks(request: HttpRequest, found: list[Fault]) -> list[Task]:
    own, may = Document.objects.exclude(pk__in=demo.documents()), request.user.has_perm
    return [
        Task(
            _("Add your website"),
            _("Paste its address. It is read again every day."),
            own.filter(source__kind=Source.Kind.SITE).exists(),
            reverse("admin:knowledge_source_add") if may("knowledge.add_source") else "",
        ),
        Task(
            _("Upload files"),
            _("The assistant answers from them."),
            own.exclude(source__kind=Source.Kind.SITE).exists(),
            reverse("admin:knowledge_upload") if may("knowledge.add_document") else "",
        ),
        _connection(found),
        Task(
            _("Write the scope"),
            _("Say what the assistant is for."),
            bool(live_layers().scope),
            _link(request, "prompts", "prompt"),
        ),
        Task(
            _("Make a check"),
            _("A check is a saved question, with what must hold of its answer."),
            Check.objects.filter(sample=False).exists(),
            _link(request, "assistant", "check"),
        ),
        Task(
            _("Put the widget on your site"),
            _("Paste its snippet, and list your site in PARLOIR_WIDGET_ORIGINS."),
            bool(settings.PARLOIR_WIDGET_ORIGINS) or Assistant.objects.exclude(sites=[]).exists(),
            _link(request, "assistant", "widget"),
        ),
    ]


def _warnings() -> Iterator[str]:
    past = spend.reached()
    past["address"] += past["network"]
    for kind, message, setting in [
        (spend.VISITORS, _("Visitors have reached today's token cap."), "PUBLIC"),
        ("user", _("Staff members at today's token cap: %(count)s."), "USER"),
        ("address", _("Visitors' addresses at today's token cap: %(count)s."), "PUBLIC"),
    ]:
        if past[kind]:
            remedy = _("It resets at midnight. To raise it, set %(setting)s.")
            values = {"count": past[kind], "setting": f"PARLOIR_DAILY_TOKENS_{setting}"}
            yield f"{message} {remedy}" % values
    if past[spend.PACED]:
        yield _(
            "Visitors have used the part of today's token cap that is released so far. "
            "To raise it, set PARLOIR_DAILY_TOKENS_PUBLIC."
        )
