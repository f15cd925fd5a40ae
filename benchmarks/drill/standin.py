"""The models' stand-in on a given port. Told `Call TOOL {"its": "arguments"}`, it does."""

import json
import re
import sys

import uvloop

from tests.standin import StandIn, call, model
from tests.standin.rules import current_turn, found


def chat(body):
    first, *rounds = current_turn(body["contents"])
    order = re.fullmatch(r"Call (\w+) (.+)", (found("text", first) or [""])[-1])
    return call(order[1], **json.loads(order[2])) if order and not rounds else model.chat(body)


standin = StandIn(int(sys.argv[1]), strict=False, keep=20)
standin.unscripted["chat"] = chat
uvloop.run(standin.serve(standin.listen(), lambda: None))
