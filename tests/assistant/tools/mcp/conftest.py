"""An MCP server on loopback, and its connection."""

import pytest
from asgiref.sync import async_to_sync
from django.utils import timezone

from assistant.models import McpServer
from assistant.tools.mcp import catalogue
from knowledge.secrets import Secret

SECRET = "the-desk's-own-secret"


@pytest.fixture(scope="session")
def running_desk():
    from tests.mcp_server import Desk

    with Desk().running() as desk:
        yield desk


@pytest.fixture
def desk(running_desk, db):
    running_desk.reset()
    yield running_desk
    running_desk.released.set()


def connect(address, name="desk", reads=("find", "wait")):
    """A trusted server, with every tool on for all staff."""
    secret = Secret.of(address, SECRET)
    server = McpServer.objects.create(name=name, address=address, trusted=True, secret=secret)
    assert not async_to_sync(catalogue.check)(server)
    for tool in server.tools.all():
        tool.reviewed, tool.read_only = tool.definition, tool.remote_name in reads
        tool.enabled, tool.enabled_at, tool.all_staff = True, timezone.now(), True
        tool.save()
        tool.assistants.add(1)
    return server


@pytest.fixture
def connected(desk):
    return connect(desk.url)
