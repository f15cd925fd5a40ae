"""An e-mail: its subject, sender, date and body. Its attachments are named, and not read."""

import email
import email.policy
from email.message import MIMEPart

from knowledge.importing.blocks import Block, Content, Prose, Unread
from knowledge.importing.limits import Refused
from knowledge.importing.readers import html
from knowledge.importing.readers.office import ENCRYPTED, past_date
from knowledge.importing.text import decode

SEALED = ("multipart/encrypted", "application/pkcs7-mime", "application/x-pkcs7-mime")


def read(data: bytes) -> Content:
    message = email.message_from_bytes(
        data.removeprefix(b"\xef\xbb\xbf"), policy=email.policy.default
    )
    if not message.keys():
        raise ValueError("it has no e-mail headers")
    if message.get_content_type() in SEALED:
        raise Refused(ENCRYPTED)
    blocks: list[Block] = []
    page = Content([])
    if body := message.get_body(("html", "plain")):
        text = _text(body)
        if body.get_content_subtype() == "html":
            # The mark outranks a charset in the markup, which mail programs leave stale.
            page = html.read(text.encode("utf-8-sig", "replace"))
            blocks += page.blocks
        else:
            blocks.append(Prose(text))
        if sender := message["from"]:
            blocks.append(Prose(f"— {sender}"))
    blocks += _unread(message, body)
    sent = getattr(message["date"], "datetime", None)
    subject = str(message["subject"] or "")
    return Content(blocks, subject, date=past_date(str(sent)), unvetted=page.unvetted)


def _text(part: MIMEPart) -> str:
    if part.get_content_charset("us-ascii") == "us-ascii":  # what is said when nothing is known
        data = part.get_payload(decode=True)
        return decode(data) if data and isinstance(data, bytes) else ""
    return part.get_content()


def _unread(part: MIMEPart, body: MIMEPart | None) -> list[Unread]:
    if part.get_content_maintype() == "multipart":
        inner = [each for each in part.iter_parts() if isinstance(each, MIMEPart)]
        if part.get_content_subtype() == "alternative":  # the others say the same
            inner = [each for each in inner if any(p is body for p in each.walk())]
        return [unread for each in inner for unread in _unread(each, body)]
    if part is body or part.get_content_subtype().endswith("-signature"):
        return []
    shown = part.get_content_maintype() == "image" and not part.is_attachment()
    return [
        Unread("picture" if shown else "attachment", part.get_filename(part.get_content_type()))
    ]
