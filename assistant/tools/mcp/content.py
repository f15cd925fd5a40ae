"""A call's result as data for the model: text and JSON, with a note for whatever is binary."""

import json
from typing import Any

from assistant.llm.messages import Json
from assistant.tools.definition import ToolError

_spell = json.JSONEncoder(sort_keys=True).encode


def read(result: Json) -> Json:
    """Raises a ToolError if the server says that the call failed."""
    texts, links, left_out = [], [], []
    for block in result.get("content", []):
        block = block.get("resource", block)
        if "text" in block:
            texts.append(block["text"])
        elif block.get("type") == "resource_link":
            links.append({key: block[key] for key in ("name", "uri")})
        else:
            left_out.append(block.get("mimeType", "binary data"))
    if result.get("isError"):
        raise ToolError(reported("\n".join(texts)))
    if (data := result.get("structuredContent")) is not None:
        texts = _without_repeats(texts, data)
    parts = {"data": data, "text": "\n".join(texts), "links": links, "left_out": left_out}
    return {name: part for name, part in parts.items() if part not in (None, "", [])}


def reported(error: str) -> str:
    """Quoted, as the model otherwise takes an error for the application's own words."""
    return f"The server reported an error: {json.dumps(error[:1500], ensure_ascii=False)}"


def _without_repeats(texts: list[str], data: Any) -> list[str]:
    """Servers send structured content again as text, for older clients: whole, or item by item."""
    inner = data.get("result", data) if isinstance(data, dict) else data
    items = inner if isinstance(inner, list) and len(inner) < 1000 else []
    plain = {each for each in [inner, *items] if isinstance(each, str)}
    spelled = set(map(_spell, items))

    def repeats(text: str) -> bool:
        try:
            value = json.loads(text)
            return value in (data, inner) or (bool(spelled) and _spell(value) in spelled)
        except (ValueError, RecursionError):
            return False

    return [text for text in texts if text not in plain and not repeats(text)]
