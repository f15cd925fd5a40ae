"""Visibility only narrows by itself, whatever is imported."""

import random
from io import StringIO
from pathlib import Path

import pytest
from django.core.management import call_command

from knowledge.models import Document, Fragment
from tests.knowledge.corpus import ask, sql

DOCUMENTS, FRAGMENTS = "/admin/knowledge/document/", "/admin/knowledge/fragment/"
HOURS = "The showroom is open from Monday to Friday."
PRICES = "A visit costs 40 euros, paid at the desk."
MARGIN = "Sellers may grant a discount of 30 percent. Beyond that they must ask the director."
REWORDED = "Rebates reach one third, or more with approval from management."
OPEN = {"Hours": HOURS, "Prices": PRICES}
GUIDE = OPEN | {"Margin": MARGIN}
HIDINGS = [{"audience": "staff"}, {"enabled": False}]


@pytest.fixture(autouse=True)
def _in_an_empty_folder(keywords, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(sections, title="Guide", name="guide.md"):
    Path(name).write_text(f"# {title}\n" + "".join(f"## {h}\n{t}\n" for h, t in sections.items()))


def run(*args, path="."):
    call_command("knowledge_import", path, *args, stdout=(output := StringIO()))
    return output.getvalue()


def publish(sections, *args, **file):
    write(sections, **file)
    return run("--audience=public", *args)


def prune():
    return run("--audience=public", "--prune", "--force")


def public():
    rows = Fragment.objects.filter(searchable=True, audience="public")
    return set(rows.values_list("content", flat=True))


def save(client, entry, **changes):
    fields = ["title", "audience", "enabled", *(["content"] if isinstance(entry, Fragment) else [])]
    form = {name: getattr(entry, name) for name in fields} | changes
    page = FRAGMENTS if isinstance(entry, Fragment) else DOCUMENTS
    assert client.post(f"{page}{entry.pk}/change/", form).status_code == 302


@pytest.fixture(params=HIDINGS, ids=["staff", "disabled"])
def hiding(request):
    return request.param


@pytest.fixture
def margin_hidden(hiding):
    publish(GUIDE)
    Fragment.objects.filter(content=MARGIN).update(**hiding)


@pytest.mark.parametrize(
    "versions",
    [
        [{"Discounts": MARGIN}],
        [{"Margin": REWORDED}],
        [{"Discounts": REWORDED}],
        [{}, {"Margin": MARGIN}],
        [{}, {}, {"Discounts": REWORDED}],
        [{"Discounts": MARGIN}, {"Discounts": REWORDED}, {"Margin": MARGIN}],
        [{"Margin": MARGIN[:43], "Approval": MARGIN[44:]}],
        [{"Margin": MARGIN[:43], "Approval": "Management signs anything larger."}],
        [{"Margin": MARGIN[:43]}, {"Margin": MARGIN[:43], "Approval": MARGIN[44:]}],
        [{"Margin": MARGIN, MARGIN[:43]: "Yes."}],
        [{"Margin": MARGIN, "Copy": f"Remember this. {MARGIN}"}],
    ],
)
def test_a_hidden_section_stays_hidden_through_its_versions(margin_hidden, versions):
    for n, version in enumerate(versions):
        publish(version | OPEN, "--overwrite", title=f"Guide {n}")
        assert public() == {HOURS, PRICES}


@pytest.mark.parametrize("text", [MARGIN, REWORDED])
def test_a_hidden_section_merged_into_another_hides_it_and_says_so(margin_hidden, text):
    said = publish({"Hours": HOURS.replace("Friday", "Sunday"), "Prices": f"{PRICES} {text}"})
    assert "may hold text that was hidden: Guide › Prices." in said
    assert public() == {HOURS.replace("Friday", "Sunday")}


@pytest.mark.parametrize(
    "text", [MARGIN, "Sellers may grant up to 35 percent, or ask the director."]
)
def test_a_hidden_section_moved_to_another_file_stays_hidden(margin_hidden, text):
    write(OPEN)
    publish({"Margin": text, "Team": "We are five."}, title="About", name="about.md")
    assert public() == {HOURS, PRICES, "We are five."}


@pytest.mark.parametrize("name", ["about.md", "team.md"], ids=["read first", "read last"])
@pytest.mark.parametrize(
    "section", [{"Margin": REWORDED}, {"Deals": "Only a director approves discounts over 30%."}]
)
def test_a_hidden_section_rewritten_into_another_file_stays_hidden(margin_hidden, name, section):
    write(OPEN)
    said = publish(section | {"Team": "We are five."}, title="About", name=name)
    assert f"may hold text that was hidden: About › {min(section)}." in said
    assert public() == {HOURS, PRICES, "We are five."}


def test_a_hidden_section_rewritten_as_its_file_is_deleted_stays_hidden(margin_hidden):
    Path("guide.md").unlink()
    publish({"Margin": REWORDED, "Team": "We are five."}, "--prune", "--force", name="about.md")
    assert public() == {"We are five."}


def test_a_text_on_the_subject_of_one_that_is_still_in_its_file_is_published(margin_hidden):
    publish({"Deals": (text := "Ask a director about discounts.")}, name="about.md")
    assert text in public()


@pytest.mark.parametrize("margin", [MARGIN, MARGIN.replace("30", "35")])
def test_the_rest_of_the_file_is_still_published(margin_hidden, margin):
    changes = {"Hours": "We no longer receive anybody without an appointment.", "Team": "Five."}
    publish(GUIDE | changes | {"Margin": margin})
    assert public() == {PRICES, *changes.values()}


@pytest.mark.parametrize("name", ["guide.md", "renamed.md"])
@pytest.mark.parametrize("section", [{"Margin": MARGIN}, {"Discounts": REWORDED}])
def test_a_hidden_section_outlives_a_prune(margin_hidden, name, section):
    Path("guide.md").unlink()
    assert "1 removed" in prune()
    publish(OPEN | section, name=name)
    assert public() == {HOURS, PRICES}


@pytest.mark.parametrize("how", ["DELETE FROM ai_knowledge", "TRUNCATE ai_knowledge"])
def test_a_hidden_section_deleted_by_sql_comes_back_hidden(margin_hidden, how):
    sql(how)
    assert "Still hidden: Guide › Margin." in run()
    assert public() == {HOURS, PRICES}


def test_a_section_edited_then_hidden_outlives_a_prune(hiding):
    publish(GUIDE)
    Fragment.objects.filter(content=MARGIN).update(content=REWORDED)
    Fragment.objects.filter(content=REWORDED).update(**hiding)
    Document.objects.all().delete()
    publish(GUIDE)
    assert public() == {HOURS, PRICES}


def test_what_was_edited_out_is_not_published_by_renaming_the_file():
    publish(GUIDE)
    Fragment.objects.filter(content=MARGIN).update(content="Ask us.")
    Path("guide.md").rename("renamed.md")
    prune()
    assert public() == {HOURS, PRICES, "Ask us."}


def test_a_section_cleaned_in_admin_is_hidden_again_when_overwritten(margin_hidden, admin_client):
    fragment = Fragment.objects.get(content=MARGIN)
    save(admin_client, fragment, content="Ask us.", audience="public", enabled=True)
    run("--overwrite")
    assert public() == {HOURS, PRICES}


def test_showing_a_suspect_in_admin_lasts_and_ends_the_doubt(margin_hidden, admin_client):
    publish(OPEN | {"Team": "We are five."})
    save(admin_client, Fragment.objects.get(title="Guide › Team"), audience="public", enabled=True)
    assert "1 replaced" in publish(OPEN | {"Team": "We are six.", "Bus": "Line 4."})
    assert public() == {HOURS, PRICES, "We are six.", "Line 4."}
    publish(GUIDE)
    assert public() == {HOURS, PRICES}


def test_a_withdrawn_document_stays_so_until_a_person_publishes_it(hiding, admin_client):
    publish(GUIDE)
    Document.objects.update(**hiding)
    said = run("--audience=public")
    assert "it was withdrawn" in said or "stays disabled" in said
    publish(OPEN, "--overwrite")
    assert not public()
    save(admin_client, Document.objects.get(), audience="public", enabled=True)
    publish(GUIDE)
    assert public() == set(GUIDE.values())


@pytest.mark.parametrize("name", ["guide.md", "renamed.md", "other.md"])
@pytest.mark.parametrize("pruned", [True, False])
def test_a_withdrawal_follows_the_file(hiding, name, pruned):
    write({"Team": "We are five."}, title="About", name="other.md")
    publish(GUIDE)
    Document.objects.filter(title="Guide").update(**hiding)
    Path("guide.md").unlink()
    if pruned:
        prune()
    publish(GUIDE | {"Bus": "Line 4."}, name=name)
    assert public() <= {"We are five."}


def test_an_import_publishes_what_nobody_has_withdrawn():
    write(GUIDE)
    run()
    assert "1 unchanged" in run("--audience=public")
    assert public() == set(GUIDE.values())


def test_the_publish_action_takes_the_permission(admin_client, admin_user):
    publish(GUIDE)
    run("--audience=staff")
    action = {"action": "publish", "_selected_action": Document.objects.get().pk}
    admin_user.is_superuser = False
    admin_user.save()
    rights = admin_user.user_permissions
    for codename, expected in (("change_document", set()), ("publish_document", {*GUIDE.values()})):
        rights.add(rights.model.objects.get(codename=codename))
        admin_client.post(DOCUMENTS, action)
        assert public() == expected


def test_other_columns_of_a_public_faq_stay_for_staff():
    Path("faq.csv").write_text(f'Question,Answer,Internal note,\nPrice?,"{PRICES}",Haggle,Cash\n')
    for options in ([], ["--audience=public"]):
        assert "Columns kept for staff: Internal note, 4." in run(*options)
    assert [each.content for each in ask("price", "public").passages] == [PRICES]
    found = [each.content for each in ask("price", "staff").passages]
    assert found == [PRICES, "Internal note: Haggle\n\nCash"]


def test_a_renamed_document_follows_its_file_and_keeps_its_name(admin_client):
    publish(OPEN)
    save(admin_client, Document.objects.get(), title="Visits")
    assert "1 replaced" in publish(OPEN | {"Prices": "65 euros."})
    assert Fragment.objects.get(title="Visits › Prices").content == "65 euros."
    run("--overwrite")
    assert Document.objects.get().title == "Guide"


@pytest.mark.parametrize("change", [lambda: write(GUIDE), Path("guide.md").unlink])
def test_a_document_kept_for_its_edits_is_on_the_dashboard_while_behind(admin_client, change):
    def listed():
        return "behind their file" in admin_client.get("/admin/").text

    publish(OPEN)
    pk = Fragment.objects.get(content=HOURS).pk
    admin_client.post(f"{FRAGMENTS}{pk}/delete/", {"post": "yes"})
    save(admin_client, Document.objects.get(), title="Visits")
    assert "1 unchanged" in run() and not listed()
    change()
    assert "1 kept" in run("--prune") and listed()
    assert "Visits" in admin_client.get(f"{DOCUMENTS}?outdated__exact=1").text
    run("--prune", "--overwrite", "--force")
    assert not listed()


class Story:
    """Random things done to a file and its document. A section's words start with its number."""

    def __init__(self, seed, client):
        self.random, self.client = random.Random(seed), client
        self.name, self.title = "guide.md", "Guide"
        self.sections = {n: (self.words(n, 1), self.words(n, 12)) for n in range(5)}
        self.removed, self.hidden, self.withdrawn = {}, set(), False
        self.reimport()

    def words(self, n, count):
        return " ".join(f"s{n}x{self.random.randrange(10**6)}" for _ in range(count))

    def reimport(self):
        write(dict(self.sections.values()), self.title, self.name)
        options = self.random.sample(["--overwrite", "--prune"], self.random.randrange(3))
        run("--audience=public", "--force", *options)

    def change_section(self):
        n = self.random.choice([*self.sections])
        heading, text = self.sections.pop(n)
        headings = heading, self.words(n, 1)
        texts = text, self.words(n, 12), f"{text} {self.words(n, 2)}"
        self.sections[n] = self.random.choice(headings), self.random.choice(texts)
        self.reimport()

    def split_section(self):
        n = self.random.choice([*self.sections])
        heading, text = self.sections[n]
        if "##" not in text:
            first, rest = text.split()[:6], text.split()[6:]
            rest = self.random.choice([rest, [self.words(n, 6)]])
            self.sections[n] = heading, " ".join([*first, f"\n## {self.words(n, 1)}\n", *rest])
        self.reimport()

    def remove_or_restore_section(self):
        origin, target = (self.removed, self.sections)[:: 1 if self.removed else -1]
        n = self.random.choice([*origin])
        target[n] = origin.pop(n)
        self.reimport()

    def retitle_file(self):
        self.title += "!"
        self.reimport()

    def rename_file(self):
        Path(self.name).unlink(missing_ok=True)
        self.name = f"{self.random.randrange(10**6)}.md"
        self.reimport()
        run("--prune", "--overwrite", "--force")

    def prune(self):
        Path(self.name).unlink(missing_ok=True)
        run("--prune", "--overwrite", "--force")
        self.reimport()

    def rename(self):
        save(self.client, Document.objects.get(), title=f"Name {self.random.randrange(100)}")

    def edit(self):
        fragment = self.random.choice(Fragment.objects.order_by("position", "pk"))
        Fragment.objects.filter(pk=fragment.pk).update(content=f"{fragment.content} edited")

    def withhold(self):
        n = self.random.choice([*self.sections])
        rows = Fragment.objects.filter(content__contains=f"s{n}x")
        if not self.withdrawn and rows.update(**self.random.choice(HIDINGS)):
            self.hidden.add(n)

    def withdraw(self):
        Document.objects.update(**self.random.choice(HIDINGS))
        self.withdrawn = True

    def republish(self):
        Document.objects.update(audience="public", enabled=True)
        self.withdrawn = False


@pytest.mark.parametrize("seed", range(10))
def test_nothing_that_was_hidden_is_ever_shown_by_itself(seed, admin_client):
    story = Story(seed, admin_client)
    steps = [story.withhold, story.change_section, story.republish] * 2
    steps += [story.reimport, story.split_section, story.remove_or_restore_section, story.prune]
    steps += [story.retitle_file, story.rename_file, story.rename, story.edit, story.withdraw]
    done = []
    for step in story.random.choices(steps, k=25):
        step()
        done.append(step.__name__)
        shown = " ".join(public())
        assert not (story.withdrawn and shown), done
        assert not any(f"s{n}x" in shown for n in story.hidden), done
        assert shown or {"withdraw", "withhold"} & {*done}, done
