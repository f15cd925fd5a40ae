"""The server under test, with its model, identity provider and MCP server, all on loopback."""

import os
import subprocess
import sys
import threading
import time
from contextlib import ExitStack, contextmanager

import django
import httpx
import psutil
from django.contrib.auth import get_user_model
from django.db import connection
from django.test import Client

from benchmarks.race import usage
from benchmarks.race.stage import stage
from tests.assistant.accounts.sso.provider import CLIENT, SECRET, Provider
from tests.programs import listening
from tests.servers import eventually, free_port, serve

CSRF = "a" * 32


class Site:
    def __init__(self, common, provider, stack):
        self.common, self.provider, self.stack = common, provider, stack

    @contextmanager
    def serving(self):
        counted = {"DJANGO_SETTINGS_MODULE": "benchmarks.doors.settings"}
        with serve(self.common.env | counted) as server:
            self.url, self.process = server.url, psutil.Process(server.process.pid)
            [self.worker] = eventually(
                lambda: [each for each in self.process.children() if "work" in each.cmdline()]
            )
            usage.settle(self.process)
            yield

    def user(self, name, **fields):
        return get_user_model().objects.get_or_create(username=name, defaults=fields)[0]

    def browser(self, user=None):
        cookies = {"csrftoken": CSRF}
        if user:
            session = Client()
            session.force_login(user, "django.contrib.auth.backends.ModelBackend")
            cookies["sessionid"] = session.cookies["sessionid"].value
        return self._client(cookies=cookies, headers={"X-CSRFToken": CSRF})

    def program(self, user):
        from knox.models import AuthToken

        return self._client(
            headers={"Authorization": f"Bearer {AuthToken.objects.create(user)[1]}"}
        )

    def admin(self):
        return self.browser(self.user("root", is_staff=True, is_superuser=True))

    def _client(self, **options):
        hooks = {"response": [_refuse_errors]}
        client = httpx.Client(base_url=self.url, timeout=150, event_hooks=hooks, **options)
        return self.stack.enter_context(client)

    def cpu(self, *, worker=False):
        """Seconds so far, of the server and its readers."""
        return usage.cpu(self.process) - (0 if worker else usage.cpu(self.worker))

    def loop_cpu(self):
        [main] = (each for each in self.process.threads() if each.id == self.process.pid)
        return main.user_time + main.system_time

    def queries(self, *, worker):
        tallies = self.common.home.glob("*.queries" if worker else "server.queries")
        return sum(each.stat().st_size for each in tallies)

    def rest(self):
        """Wait for what a request left running, such as the indexing of what it stored."""
        for _ in range(200):
            before = self.cpu()
            time.sleep(0.1)
            if self.cpu() - before < 0.025:
                return


def _refuse_errors(response):
    assert not response.is_error, (response.url, response.status_code, response.read()[:500])


@contextmanager
def running():
    """Django is then set up in this process too, so that a door can store what it needs."""
    with stage() as common, Provider() as provider, ExitStack() as stack:
        threading.Thread(target=provider.serve_forever, daemon=True).start()
        stack.callback(provider.shutdown)
        port = free_port()
        command = [sys.executable, "-m", "benchmarks.drill.standin", str(port)]
        stack.callback(stack.enter_context(subprocess.Popen(command)).terminate)
        eventually(lambda: listening(port), 30)
        common.env |= {
            "GEMINI_BASE_URL": f"http://127.0.0.1:{port}",
            "OIDC_ISSUER": provider.url,
            "OIDC_CLIENT_ID": CLIENT,
            "OIDC_CLIENT_SECRET": SECRET,
            "PARLOIR_EMBEDDER": "none",  # or one door's backlog would be timed with the next
            "PARLOIR_FOLDER_ROOTS": str(common.home / "folders"),
        }
        os.environ.update(common.env, DJANGO_SETTINGS_MODULE="config.settings")
        django.setup()
        stack.callback(connection.close)
        yield Site(common, provider, stack)
