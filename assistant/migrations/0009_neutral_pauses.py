"""A turn can fail, and one that waits for a confirmation is stored in no provider's format."""

import json
from typing import Any

from django.db import migrations, models

STATUSES = [
    ("answered", "Answered"),
    ("truncated", "Cut off"),
    ("stopped", "Stopped"),
    ("waiting", "Waiting for confirmation"),
    ("quoted", "Quoted, with no model"),
    ("blocked", "Blocked by Gemini"),
    ("rejected", "Rejected by Gemini"),
    ("unavailable", "Gemini unavailable"),
    ("capped", "Daily cap reached"),
    ("failed", "Failed"),
    ("silent", "No speech"),
    ("handed_off", "Handed off"),
    ("person", "Reply from a person"),
]


def neutralise(apps: Any, schema_editor: Any) -> None:
    for turn in apps.get_model("assistant", "Turn").objects.exclude(paused="").iterator():
        paused, messages = json.loads(turn.paused), list[dict[str, Any]]()
        for content in paused.pop("contents"):
            asked = [part for each in messages[-1:] for part in each["parts"] if "name" in part]
            messages.append(_message(content, asked))
        turn.paused = json.dumps(paused | {"messages": messages})
        turn.save(update_fields=["paused"])


def _message(content: dict[str, Any], asked: list[dict[str, Any]]) -> dict[str, Any]:
    parts: list[dict[str, Any]] = []
    for part in content["parts"]:
        if call := part.get("functionCall"):
            args = call["args"] if isinstance(call.get("args"), dict) else {}
            parts.append({"name": call.get("name", ""), "args": args, "id": call.get("id")})
        elif result := part.get("functionResponse"):
            parts.append({"call": asked.pop(0), **result["response"]})
        elif part.get("text") and not part.get("thought"):
            parts.append({"text": part["text"]})
    signed = any("name" in part for part in parts)
    original = {"provider": "gemini", "content": content} if signed else {}
    return {"role": content["role"], "parts": parts, **original}


class Migration(migrations.Migration):
    dependencies = [("assistant", "0008_outcomes")]
    operations = [
        migrations.AlterField(
            "turn",
            "status",
            models.CharField(
                choices=STATUSES, default="answered", max_length=12, verbose_name="status"
            ),
        ),
        migrations.RunPython(neutralise),
    ]
