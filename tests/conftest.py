"""What every test can ask for: real PostgreSQL, a real server, Chromium and the Gemini stand-in."""

import asyncio
import gc
import os
import shutil
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta
from functools import partial
from ipaddress import ip_address

import pytest
from asgiref.sync import sync_to_async
from cryptography import x509
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat
from django.apps import apps
from django.core.cache import cache
from django.db import connection, connections, transaction
from django.utils import translation
from hypothesis import settings as hypothesis_settings
from pytest_asyncio import is_async_test

from assistant.tools import threads
from config.database import postgres, schema
from tests import clusters
from tests.servers import SHARED, serve

threads.trust()
hypothesis_settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis_settings.load_profile("seeded")

# Rows that migrations create, and that outlive each test.
KEPT_TABLES = {
    "auth_group",
    "auth_group_permissions",
    "auth_permission",
    "django_content_type",
    "knowledge_collection",
    "knowledge_version",
}
UNUSED_FEATURES = [
    # Chromium would start these renderers for each test's window.
    "SpareRendererForSitePerProcess",
    "WebUIOmniboxAimPopup",
    "WebUIOmniboxPopup",
    # Our list replaces Playwright's, which keeps Chromium steady and off the network.
    "AimEnabled",
    "AvoidCorsURLLoaderRestartOnRedirect",
    "AvoidUnnecessaryBeforeUnloadCheckSync",
    "DestroyProfileOnBrowserClose",
    "HttpsFirstBalancedModeAutoEnable",
    "HttpsUpgrades",
    "LensOverlay",
    "MediaRouter",
    "NetworkTimeServiceQuerying",
    "OptimizationHints",
    "PaintHolding",
    "PreconnectToSearch",
    "ThirdPartyStoragePartitioning",
]


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items):
    """Long groups go first, so that the workers finish together, and lasting fixtures go last.

    Playwright's event loop is one that other tests cannot share, and the shared server's worker
    would embed the fragments that other tests count.
    """
    items.sort(
        key=lambda item: (
            "playwright" in item.fixturenames,
            "running_server" in item.fixturenames,
            not item.get_closest_marker("xdist_group"),
        )
    )


def pytest_collection_finish():
    gc.freeze()  # modules and tests last for the whole run: collections need not walk them


@pytest.hookimpl(wrapper=True)
def pytest_runtest_protocol(item):
    """Browser tests alone may query beside an event loop: Playwright keeps one in this thread.

    The servers that they drive do not inherit the variable.
    """
    with pytest.MonkeyPatch.context() as patch:
        if "playwright" in item.fixturenames:
            patch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "1")
        return (yield)


@pytest.fixture(autouse=True)
def _english():
    """A request leaves its language active in the thread that made it."""
    yield
    translation.deactivate()


@pytest.fixture(scope="session")
def shared():
    if not SHARED.is_dir():
        pytest.skip("needs the reference data in ../shared")
    return SHARED


@pytest.fixture(scope="session")
def django_db_modify_db_settings():
    clusters.copy_into(postgres.DATA.parent)
    with postgres.running():
        with schema.connect() as cluster:
            cluster.execute("ALTER SYSTEM SET fsync = off")  # it is thrown away
            cluster.execute("SELECT pg_reload_conf()")
        yield


@pytest.fixture(scope="session")
def django_db_keepdb():
    return True  # the whole cluster is thrown away


@pytest.fixture(scope="session")
def last_built_in_group(django_db_setup, django_db_blocker):
    with django_db_blocker.unblock():
        return apps.get_model("auth.Group").objects.latest("pk").pk


@pytest.fixture
def db(last_built_in_group, django_db_blocker, request, _no_authorities):
    """A database whose commits are real, so other threads and servers see them; emptied after."""
    with django_db_blocker.unblock():
        yield
        if is_async_test(request.node):  # the async ORM's thread has a connection of its own
            asyncio.run(sync_to_async(connections.close_all)())
        tables = {
            model._meta.db_table
            for model in apps.get_models(include_auto_created=True)
            if model._meta.managed
        }
        connection.close()
        with transaction.atomic(), connection.cursor() as cursor:
            cursor.execute("".join(f'DELETE FROM "{table}";' for table in tables - KEPT_TABLES))
            for table, column in [("auth_group_permissions", "group_id"), ("auth_group", "id")]:
                cursor.execute(f"DELETE FROM {table} WHERE {column} > %s", [last_built_in_group])
            cursor.execute("DELETE FROM knowledge_collection WHERE id > 1")
            cursor.execute("UPDATE knowledge_collection SET reserved = false")
            apps.get_model("assistant.Assistant").objects.create(pk=1, slug="default", public=True)
            cursor.execute(
                "INSERT INTO ai_prompts (layer, text) VALUES ('scope', ''), ('instructions', '')"
            )
        connection.close()
    cache.clear()


@pytest.fixture(scope="session")
def running_standin():
    from tests.standin import StandIn

    standin = StandIn()
    standin.start()
    yield standin
    standin.stop()


@pytest.fixture
def _no_authorities(monkeypatch):
    """Each new HTTP client would take 30 ms to read the public certificates, and need none."""
    monkeypatch.delenv("SSL_CERT_FILE", raising=False)
    monkeypatch.setenv("SSL_CERT_DIR", os.devnull)


@pytest.fixture
def standin(running_standin, settings, _no_authorities):
    """The Gemini stand-in, with this process's client pointed at it."""
    from assistant.service import gemini

    running_standin.reset()
    settings.GEMINI_BASE_URL, settings.GEMINI_API_KEY = running_standin.url, running_standin.key
    gemini.cache_clear()
    yield running_standin
    gemini.cache_clear()
    assert not running_standin.refused


@pytest.fixture
def openai_mode(standin, settings, monkeypatch):
    """The same stand-in on OpenAI's wire, with this process set to use that alone."""
    from assistant import service

    for name, value in standin.openai_settings.items():
        setattr(settings, name, value)
    monkeypatch.setattr(service, "OpenAI", partial(service.OpenAI, backoff=0.001))
    service.openai.cache_clear()
    yield standin
    service.openai.cache_clear()


@pytest.fixture(scope="session")
def server_env(django_db_setup, running_standin):
    database = connection.settings_dict
    return {
        "DJANGO_SETTINGS_MODULE": "tests.server_settings",
        "DATABASE_URL": f"postgres://{database['USER']}@/{database['HOST']}/{database['NAME']}",
        "GEMINI_BASE_URL": running_standin.url,
        "GEMINI_API_KEY": running_standin.key,
        "PARLOIR_RATE_STAFF": "10000/m",
        "PARLOIR_RATE_PUBLIC": "10000/m",
        "PARLOIR_GRACE_SECONDS": "1",
    }


@pytest.fixture(scope="session")
def widget_origin():
    """A second origin that the shared server allows. Nothing listens there until a test does."""
    from tests.servers import free_port

    return f"http://localhost:{free_port()}"


@pytest.fixture(scope="session")
def running_server(server_env, widget_origin, django_db_blocker):
    with serve(server_env | {"PARLOIR_WIDGET_ORIGINS": widget_origin}) as server:
        with django_db_blocker.unblock():
            apps.get_model("auth.User").objects.all().delete()  # the admin that `up` made
        yield server


@pytest.fixture
def server(running_server, db, standin):
    """`parloir up` on the test database and the stand-in, shared by the whole run."""
    return running_server


@pytest.fixture
def start_server(server_env, db, standin):
    """Start a server of the test's own, with other settings. It costs seconds."""
    with ExitStack() as stack:
        yield lambda **env: stack.enter_context(serve(server_env | env))


@pytest.fixture(scope="session")
def browser_type_launch_args():
    """The headless shell is the same engine, and opens a page for far less than the browser."""
    chromium = (
        os.environ.get("CHROMIUM")
        or shutil.which("chromium-headless-shell")
        or shutil.which("chromium")
    )
    assert chromium, "Install Chromium, or set CHROMIUM to its path."
    features = ",".join(UNUSED_FEATURES)
    return {
        "executable_path": chromium,
        "args": ["--disable-gpu", f"--disable-features={features}"],
    }


@pytest.fixture(scope="session")
def base_url():
    return None  # each test names its server; pytest-playwright's own fallback warns


@pytest.fixture
def certificate(tmp_path):
    """A file with a self-signed certificate for loopback, and its key."""
    key = ec.generate_private_key(ec.SECP256R1())
    name = x509.Name.from_rfc4514_string("CN=loopback")
    now, day = datetime.now(UTC), timedelta(days=1)
    names = x509.SubjectAlternativeName([x509.IPAddress(ip_address("127.0.0.1"))])
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
    signed = builder.add_extension(names, critical=False).sign(key, SHA256())
    secret = key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())
    file = tmp_path / "loopback.pem"
    file.write_bytes(signed.public_bytes(Encoding.PEM) + secret)
    return file
