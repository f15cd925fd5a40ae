"""Requests whose bodies are capped as they arrive: daphne alone would hold any size in memory."""

import asyncio
import logging
from contextlib import suppress
from http import HTTPStatus
from io import BytesIO
from typing import IO, Any

from daphne.http_protocol import WebRequest
from django.conf import settings
from django.contrib.auth import SESSION_KEY
from django.contrib.auth.models import User
from django.db import Error

from assistant.accounts.sessions import SessionStore
from assistant.api.authentication import bearer_of
from assistant.api.errors import DISK_FULL
from assistant.database import visit
from knowledge.importing.limits import FILE_BYTES, REQUEST_BYTES

logger = logging.getLogger(__name__)

SEND_SECONDS = 60  # for a client to send its request
UPLOAD_SECONDS = 900
CHUNK = 2**16
PUSH_PATH = b"/api/v1/knowledge/documents/"
ATTACH_PATH = b"/api/v1/ai/attachments"
ONE_FILE_BYTES = FILE_BYTES + CHUNK  # with room for a form around the file


class Request(WebRequest):
    content: Any

    def __init__(self, channel: Any, queued: bool) -> None:
        super().__init__(channel, queued, parsePOSTFormSubmission=False)
        self.writable: asyncio.Event = channel.writable
        self._cap: int = settings.DATA_UPLOAD_MAX_MEMORY_SIZE
        self._refused = False
        self._spool: IO[bytes] | None = None
        channel.allow(SEND_SECONDS)

    def gotLength(self, length: int | None) -> None:
        super().gotLength(length)
        if length is None or length <= self._cap:
            return
        if self.channel._path.startswith((b"/admin/", PUSH_PATH, ATTACH_PATH)):
            self.transport.pauseProducing()
            self._admission = asyncio.create_task(self._admit_upload(length))
        else:
            self._refuse_size()

    def handleContentChunk(self, data: bytes) -> None:
        if self._refused:
            return
        try:
            self.content.write(data)
            self.content.flush()
        except OSError as error:
            logger.error("A request could not be kept in a temporary file: %s", error)
            self._refuse(HTTPStatus.SERVICE_UNAVAILABLE, DISK_FULL)
        if self.content.tell() > self._cap:
            self._refuse_size()

    def process(self) -> None:
        if self._refused:
            self.channel.allow(SEND_SECONDS)
            self.channel.loseConnection()
            return
        # There is no WebSocket here, and no client chooses the prefix of our links.
        self.requestHeaders.removeHeader(b"Upgrade")
        self.requestHeaders.removeHeader(b"Daphne-Root-Path")
        if not isinstance(self.content, BytesIO):  # on disk, where `receive` reads it from
            self._spool, self.content = self.content, BytesIO()
        super().process()

    async def receive(self, messages: asyncio.Queue) -> dict[str, Any]:
        if self._spool:
            await asyncio.sleep(0)  # let streams through between the pieces of an upload
            if chunk := self._spool.read(CHUNK):
                return {"type": "http.request", "body": chunk, "more_body": True}
            self._spool.close()
            self._spool = None
        return await messages.get()

    async def _admit_upload(self, length: int) -> None:
        """Only someone who is signed in, and may upload there, can fill the disk."""
        path, header = self.channel._path, self.getHeader(b"Authorization") or b""
        session = self.getCookie(settings.SESSION_COOKIE_NAME.encode()) or b""
        allowed = await visit(_may_upload, path, session.decode("latin-1"), header)
        cap = REQUEST_BYTES if path.startswith(b"/admin/") else ONE_FILE_BYTES
        if self._disconnected:
            return
        if allowed:
            self._cap = cap
            self.channel.allow(UPLOAD_SECONDS)
        if length > self._cap:
            self._refuse_size()
        self.transport.resumeProducing()

    def _refuse_size(self) -> None:
        detail = f"The request is too large: the limit is {self._cap // 2**20} MiB."
        self._refuse(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, detail)

    def _refuse(self, status: HTTPStatus, detail: str) -> None:
        """Answer now, but read on and discard: a client that is cut off never sees the answer."""
        self._refused = True
        with suppress(OSError):  # it flushes
            self.content.close()
        self.content = BytesIO()
        self.requestHeaders.removeHeader(b"Expect")
        path = self.channel._path.partition(b"?")[0]
        self.channel.refuse(status, detail, self.channel._command, path)


def _may_upload(path: bytes, session_key: str, authorization: bytes) -> bool:
    try:
        if path.startswith(PUSH_PATH):
            user = bearer_of(authorization)
            return bool(user and user.has_perm("knowledge.add_document"))
        user_id = SessionStore(session_key).get(SESSION_KEY, 0)
        signed_in = User.objects.filter(pk=user_id, is_active=True)
        if path.startswith(ATTACH_PATH):
            return signed_in.exists() or bool(bearer_of(authorization))
        return signed_in.filter(is_staff=True).exists()
    except Error:
        return False
