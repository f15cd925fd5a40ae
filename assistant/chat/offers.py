"""When an answer offers a person. It is only a button: the user's click opens the hand-off.

The model asks for it with a mark in its text and not with a tool, which would cost a second call
and give visitors a tool that is not knowledge.
"""

import re

from assistant.chat import topics
from prompts.guardrails import OFFER

LONGEST_REQUEST = 120
# For when no model answers, or it forgets the mark. A false match costs one button.
_REQUESTS = (
    r"\b(talk|speak|chat|connect|transfer|get|need|want)\w* (\w+ ){0,4}"
    r"(human|person|agent|operator|someone|somebody|representative)\b(?! resources)",
    r"^(an? )?(real |live )?(human|person|agent|operator)( please)?$",
    r"\b(parler|joindre|discuter) (\w+ ){0,4}(humain|personne|conseill|agent|quelqu)",
    r"\b(hablar|contactar) (\w+ ){0,4}(humano|persona|agente|alguien|operador)",
    r"(говорить|связаться|соедини|позов|нужен)\w* (\w+ ){0,3}(человек|оператор|сотрудник)",
    r"(хүнтэи|ажилтантаи|оператортои) (\w+ ){0,2}(яр|холбо)",
    r"(حدث|تكلم|كلم|تواصل)\w* (\w+ ){0,3}(ال)?(شخص|انسان|موظف)",
    r"转人工|人工客服|人工服务|真人",
)
_REQUEST = re.compile("|".join(_REQUESTS))  # of a normalised text, which has no accents


def is_request(message: str) -> bool:
    """Whether the user's words ask for a person."""
    return len(message) <= LONGEST_REQUEST and bool(_REQUEST.search(topics.normalise(message)))


def unmarked(text: str) -> str:
    return text.replace(OFFER, "").rstrip() if OFFER in text else text


def unmarked_so_far(text: str) -> tuple[str, str]:
    """Of a text still being written: what has no mark, and the end that could be starting one."""
    if OFFER[0] not in text:
        return text, ""
    *before, last = text.split(OFFER)
    starts = (OFFER[:n] for n in range(len(OFFER) - 1, 0, -1))
    held = next(filter(last.endswith, starts), "")
    return "".join(before) + last.removesuffix(held), held
