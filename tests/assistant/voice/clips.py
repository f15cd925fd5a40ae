"""Sound, in the forms that the API and the stand-in carry it."""

import base64

from tests.standin import tone
from tests.standin.rules import found

CLIP = {"mime": "audio/wav", "data": base64.b64encode(tone(0.1)).decode()}


def clip_in(body):
    """The audio that a request to Gemini ends with, or None."""
    blobs = found("inlineData", body["contents"][-1])
    return base64.b64decode(blobs[0]["data"]) if blobs else None


def text_in(body):
    return "".join(found("text", body["contents"][-1]))
