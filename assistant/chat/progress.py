"""One question's exchange with the model. It is stored whole while a sensitive call waits."""

import json
from dataclasses import asdict, dataclass, field
from typing import Any

from pydantic import TypeAdapter

from assistant.chat import markdown
from assistant.chat.events import Action, Approval, Source, Step
from assistant.gemini import Call
from assistant.models import Status


@dataclass(frozen=True)
class Result:
    """How a call ended: `step` is for the client, `error` for the model alone."""

    step: Step
    error: str = ""
    ms: int = 0

    @classmethod
    def success(cls, call: Call, result: Any, ms: int) -> "Result":
        return cls(Step(call.name, call.args, ok=True, result=result), ms=ms)

    @classmethod
    def failure(cls, call: Call, error: str, ms: int = 0) -> "Result":
        return cls(Step(call.name, call.args, ok=False, result=None), error, ms)

    @property
    def response(self) -> dict[str, Any]:
        return {"output": self.step.result} if self.step.ok else {"error": self.error}


@dataclass
class Exchange:
    contents: list[dict[str, Any]] = field(default_factory=list)
    spoken: bool = False
    model_calls: int = 0
    # One place for each call in the model's last content, None until that call is answered.
    results: list[Result | None] = field(default_factory=list)
    earlier_steps: list[Step] = field(default_factory=list)
    passages: list[Source] = field(default_factory=list)
    approval: Approval | None = None
    actions: list[Action] = field(default_factory=list)
    status: Status = Status.STOPPED  # until something better is known

    @property
    def steps(self) -> list[Step]:
        return self.earlier_steps + [result.step for result in self.results if result]

    @property
    def urls(self) -> set[str]:
        """Those that a reply may link to."""
        return set(markdown.urls_in([step.result for step in self.steps]))

    def dump(self) -> str:
        # Escaped text rather than jsonb, which refuses some of what a model's parts can hold.
        return json.dumps(asdict(self))

    @classmethod
    def load(cls, text: str) -> "Exchange":
        return TypeAdapter(cls).validate_python(json.loads(text))
