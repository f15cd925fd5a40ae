"""What a test can make the stand-in answer."""

import base64
import json
import secrets
from dataclasses import dataclass
from pathlib import Path

REFERENCE = Path(__file__).resolve().parents[3] / "shared" / "gemini"
SIGNATURE = base64.b64encode(b"signed by the stand-in. " * 8).decode()

STATUSES = {
    400: "INVALID_ARGUMENT",
    401: "UNAUTHENTICATED",
    403: "PERMISSION_DENIED",
    404: "NOT_FOUND",
    429: "RESOURCE_EXHAUSTED",
    500: "INTERNAL",
    503: "UNAVAILABLE",
    504: "DEADLINE_EXCEEDED",
}


@dataclass(frozen=True)
class Raw:
    """A response, byte for byte."""

    body: bytes
    status: int = 200
    content_type: str = "application/json"
    delay: float = 0


@dataclass(frozen=True)
class Answer:
    """Parts, one an event. A `threading.Event` among them holds the rest until it is set.

    `finish` is a finish reason, "cut" (the connection drops), "hang", or an error to send.
    """

    parts: list
    finish: str | Raw = "STOP"
    delay: float = 0
    gap: float = 0


def say(text, delay=0, gap=0, finish="STOP"):
    """Text, or a list of chunks: strings, whole parts, or `threading.Event`s to wait for."""
    chunks = [text] if isinstance(text, str) else text
    parts = [{"text": chunk} if isinstance(chunk, str) else chunk for chunk in chunks]
    return Answer(parts, finish, delay, gap)


def call(name, /, **args):
    return calls((name, args))


def calls(*requested, text="", delay=0):
    """Parallel calls, as (name, args) pairs. Like Gemini, this signs only the first."""
    parts = [
        {"functionCall": {"name": name, "args": args, "id": secrets.token_hex(4)}}
        for name, args in requested
    ]
    parts[0]["thoughtSignature"] = SIGNATURE
    return say([text, *parts] if text else parts, delay)


def audio(data, mime="audio/wav", delay=0, finish="STOP"):
    blob = {"mimeType": mime, "data": base64.b64encode(data).decode()}
    return Answer([{"inlineData": blob}], finish, delay)


def empty(finish="STOP"):
    return Answer([], finish)


def blocked(after=()):
    return say(after, finish="SAFETY")


def cut(after=()):
    """Some text, then the connection drops."""
    return say(after, gap=0.02, finish="cut")


def hang(after=()):
    """Some text or none, then silence until the client leaves."""
    return say(after, finish="hang")


def fail(code, message="The stand-in was told to fail.", *, status=None, details=None, delay=0):
    """An error. `details` maps a type, such as ErrorInfo, to its fields."""
    error = {"code": code, "message": message, "status": status or STATUSES.get(code, "UNKNOWN")}
    if details:
        error["details"] = [
            {"@type": f"type.googleapis.com/google.rpc.{kind}", **fields}
            for kind, fields in details.items()
        ]
    return Raw(json.dumps({"error": error}, indent=2).encode(), code, delay=delay)


def quota(per="Minute", retry="1s"):
    details = {
        "QuotaFailure": {"violations": [{"quotaId": f"GenerateRequestsPer{per}PerProject"}]},
        "RetryInfo": {"retryDelay": retry},
    }
    return fail(429, "Quota exceeded.", details=details)


def raw(body, status=200, content_type="application/json"):
    """Bytes or text as they are, anything else as JSON."""
    if not isinstance(body, str | bytes):
        body = json.dumps(body)
    return Raw(body.encode() if isinstance(body, str) else body, status, content_type)


def recorded(name, index=0):
    """A response from the real service. Skips the test when the recordings are absent."""
    if not REFERENCE.is_dir():
        import pytest

        pytest.skip("needs the Gemini recordings in ../shared/gemini")
    recording = json.loads((REFERENCE / "recorded" / f"{name}.json").read_bytes())
    response = recording["exchanges"][index]["response"]
    return raw(response["body"], response["status"], response["content_type"])
