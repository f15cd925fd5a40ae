"""The headers that prove who is calling."""

import asyncio
from concurrent.futures import ThreadPoolExecutor

from assistant.llm.errors import Misconfigured, Transient

from .endpoint import Service

_SCOPES = ["https://www.googleapis.com/auth/cloud-platform"]


class Auth:
    def __init__(self, service: Service) -> None:
        self._service = service
        self._credentials = service.credentials
        # google-auth blocks. With one thread, a crowd of calls shares one refresh.
        self._thread = ThreadPoolExecutor(1, "gemini-auth")

    async def headers(self) -> dict[str, str]:
        if not self._service.vertex_project:
            return {"x-goog-api-key": self._key()}
        if self._credentials is None or not self._credentials.valid:
            await asyncio.get_running_loop().run_in_executor(self._thread, self._refresh)
        headers: dict[str, str] = {}
        self._credentials.apply(headers)
        return headers

    def _key(self) -> str:
        key = self._service.api_key.strip()
        if not key:
            raise Misconfigured("Set GEMINI_API_KEY, or GEMINI_VERTEX_PROJECT for Vertex AI.")
        if not (key.isascii() and key.isprintable()):
            raise Misconfigured("GEMINI_API_KEY holds characters that no key has.")
        return key

    def _refresh(self) -> None:
        # Slow to import, and only Vertex needs it.
        import google.auth
        from google.auth.exceptions import GoogleAuthError, TransportError
        from google.auth.transport.requests import Request

        try:
            if self._credentials is None:
                self._credentials, _ = google.auth.default(scopes=_SCOPES)
            if not self._credentials.valid:
                self._credentials.refresh(Request())
        except GoogleAuthError as error:
            cause = type(error).__name__
            if isinstance(error, TransportError) or error.retryable:
                raise Transient(f"Google's token service failed ({cause}).") from None
            raise Misconfigured(
                f"GEMINI_VERTEX_PROJECT needs Google's default credentials ({cause}): set "
                "GOOGLE_APPLICATION_CREDENTIALS, or run `gcloud auth application-default login`."
            ) from None
