"""The doors of documents: a folder's sync, a push, and the page that a citation opens."""

import os
from functools import partial

from benchmarks.doors.texts import handbook, numbers
from benchmarks.doors.timing import Case, analyse
from knowledge.importing.limits import FILE_BYTES, MB
from knowledge.models import Document, Original, Source
from tests.servers import eventually

PUSH = "/api/v1/knowledge/documents"


def sync(site, large):
    folder = site.common.home / "folders" / str(next(numbers))
    folder.mkdir(parents=True)
    files = [folder / f"{n}.md" for n in range(1000 if large else 10)]
    source = Source.objects.create(kind=Source.Kind.FOLDER, address=str(folder))
    admin, page = site.admin(), f"/admin/knowledge/source/{source.pk}"

    def write(chosen):
        for file in chosen:
            file.write_text(handbook(site, 2000))

    def empty():
        Document.objects.filter(key__startswith=f"{folder}/").delete()
        write(files)

    def run(**expected):
        admin.post(f"{page}/sync/")
        eventually(lambda: not source.runs.filter(ended_at=None).exists(), 120)
        counts = source.runs.latest("pk").counts
        assert expected.items() <= counts.items(), counts

    case = partial(Case, sizes="10 and 1,000 files of 2 kB", worker=True)
    yield case("A folder's first sync", call=partial(run, added=len(files)), before=empty)
    analyse()
    yield case("With nothing changed", call=partial(run, unchanged=len(files)))
    tenth = files[::10]
    changed = partial(run, replaced=len(tenth))
    yield case("With a tenth changed", call=changed, before=partial(write, tenth))
    yield case("The source's page", call=partial(admin.get, f"{page}/change/"), worker=False)


def push(site, large):
    client, body = _pusher(site), {}

    def write():
        body.update(key=next(numbers), text=handbook(site, 1_000_000 if large else 2000))

    def edit():
        body["text"] += f" And {next(numbers)}."

    def put(status):
        reply = client.put(f"{PUSH}/{body['key']}", json={"text": body["text"]}).json()
        assert reply["status"] == status, reply

    sizes = "2 kB and 1 MB of text"
    yield Case("A push", sizes, partial(put, "added"), write)
    yield Case("The same again", sizes, partial(put, "unchanged"))
    yield Case("With one sentence more", sizes, partial(put, "replaced"), edit)


def document(site, large):
    key = f"{next(numbers)}.md"
    _pusher(site).put(f"{PUSH}/{key}", content=handbook(site, 5 * MB if large else 2000))
    Document.objects.filter(key=key).update(shared=True)
    stored, reader = Document.objects.get(key=key), site.browser(site.user(f"reader-{large}"))
    analyse()
    cited = f"/documents/{stored.pk}?passage={stored.fragments.latest('position').pk}"
    yield Case("A document's page", "2 kB and 5 MB of text", partial(reader.get, cited))
    # Like a file that is mostly pictures.
    Original.objects.filter(document=stored).update(data=os.urandom(FILE_BYTES if large else 2000))
    download = partial(reader.get, f"/documents/{stored.pk}/original")
    yield Case("Its original", "2 kB and 25 MB", download)


def _pusher(site):
    return site.program(site.user("pusher", is_superuser=True))
