"""What the stand-in answers when it has no script: enough of a model to drive the product."""

import io
import json
import math
import re
import struct
import wave
import zlib

from .rules import current_turn, declarations, found
from .script import audio, call, calls, raw, say
from .wire import dumps

DONT_KNOW = "I don't know."
HEARD = "What are your opening hours?"  # What any audio is taken to say.
_RATE = 24_000
_PERIOD = b"".join(struct.pack("<h", int(6000 * math.sin(i * math.tau / 60))) for i in range(60))


def chat(body):
    turn = current_turn(body["contents"])
    texts = found("text", turn[0]) or [""]
    if not found("inlineData", turn[0]):
        return _answer(body, turn, texts, texts[-1])
    asked = " ".join(texts)
    if headings := re.findall(r"`(# \w+)`", asked):
        heard, reply = f"{headings[0]}\n{HEARD}\n", f"{headings[1]}\n"
    elif "<transcript>" in asked:
        heard, reply = f"<transcript>{HEARD}</transcript>", ""
    else:
        return say(HEARD)
    parts = _answer(body, turn, texts, HEARD).parts
    opening = heard * (len(turn) == 1) + reply * ("text" in parts[0])
    return say([opening, *parts] if opening else parts)


def speech(body):
    text = "".join(found("text", body["contents"][-1]))
    return audio(tone(min(0.1 + len(text) / 200, 3)))


def embeddings(body):
    if "instances" in body:
        size = body.get("parameters", {}).get("outputDimensionality", 3072)
        values = embedding(body["instances"][0]["content"], size)
        return raw({"predictions": [{"embeddings": {"values": values}}]})
    if "requests" in body:
        return raw(dumps({"embeddings": [_embed(one) for one in body["requests"]]}))
    return raw(dumps({"embedding": _embed(body)}))


def tone(seconds):
    """A WAV file of a 400 Hz tone."""
    file = io.BytesIO()
    with wave.open(file, "wb") as wav:
        wav.setparams((1, 2, _RATE, 0, "NONE", ""))
        wav.writeframes(_PERIOD * int(seconds * 400))
    return file.getvalue()


def embedding(text, size=768):
    """A hashed bag of words, of unit length: texts that share words are close."""
    text = re.sub(r"^task: [^|]*\| query: |^title: (?:none )?|\| text: ", " ", text)
    counts = {}
    for word in re.findall(r"[\u3400-\u9fff]|[^\W\u3400-\u9fff]+", text.casefold()) or [""]:
        index = zlib.crc32(word.encode()) % size
        counts[index] = counts.get(index, 0) + 1
    length = math.hypot(*counts.values())
    values = [0.0] * size
    for index, count in counts.items():
        values[index] = count / length
    return values


def _embed(one):
    size = one.get("embedContentConfig", one).get("outputDimensionality", 3072)
    text = " ".join([one.get("title", ""), *found("text", one["content"])]).strip()
    return {"values": embedding(text, size)}


def _answer(body, turn, texts, question):
    tools = {one["name"]: one for one in declarations(body)}
    if body.get("toolConfig", {}).get("functionCallingConfig", {}).get("mode") == "ANY":
        return call(next(iter(tools)))
    rounds = [
        [result["response"] for result in results]
        for content in turn
        if (results := found("functionResponse", content))
    ]
    compared = re.search(r"RTT (?:of|de) (.+?) (?:and|et) (.+?)[\s.?!]*$", question, re.IGNORECASE)
    if compared and {"chercher_employe", "consulter_solde"} <= set(tools):
        return _compare_rtt(compared.groups(), rounds)
    if rounds:
        return _quote(rounds[-1])
    for text in texts:
        if attached := re.search(r"<passages>(.*)</passages>", text, re.DOTALL):
            return _quote(json.loads(attached[1]))
        if source := re.search(r'<source id="(\d+)" [^>]*>([^<]+)', text):  # Open WebUI's form
            return _quote({"n": source[1], "content": source[2]})
    greeting = re.fullmatch(r"(hi|hello|thanks|bonjour|merci)\W*", question, re.IGNORECASE)
    if not greeting and (search := tools.get("search_knowledge")):
        schema = next((value for key, value in search.items() if key.startswith("param")), {})
        return call(
            "search_knowledge", **{next(iter(schema.get("properties", ["query"]))): question}
        )
    return say(DONT_KNOW)


def _compare_rtt(names, rounds):
    if not rounds:
        return calls(*(("chercher_employe", {"nom": name}) for name in names))
    wanted = "employe_id" if len(rounds) == 1 else "rtt"
    values = [_first(wanted, result) for result in rounds[-1]]
    if None in values:
        return say("I could not get those balances.")
    if len(rounds) == 1:
        return calls(*(("consulter_solde", {"employe_id": value}) for value in values))
    facts = (f"{name} has {days} RTT days" for name, days in zip(names, values, strict=True))
    return say(" and ".join(facts) + ".")


def _quote(passages):
    content = _first("content", passages)
    return say(f"{content[:400].strip()} [{_first('n', passages) or 1}]" if content else DONT_KNOW)


def _first(key, value):
    """The first value under this key, at any depth: each client wraps results its own way."""
    if isinstance(value, str) and value.startswith(("{", "[")):
        try:
            value = json.loads(value)
        except ValueError:
            return None
    if isinstance(value, dict):
        return value[key] if key in value else _first(key, list(value.values()))
    if isinstance(value, list):
        return next((hit for item in value if (hit := _first(key, item)) is not None), None)
    return None
