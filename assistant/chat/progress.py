"""How far an answer has got. It can be saved at any point, and resumed after a pause."""

import json
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from pydantic import TypeAdapter

from assistant.chat import links, markdown
from assistant.chat.events import SEARCH, Action, Approval, Citation, Step
from assistant.llm import Audio, Call, Image, Message, Meter, Part, Reply, Result
from assistant.models import Status


@dataclass(frozen=True)
class Finished:
    """A call that has ended: `step` is for the client, `error` for the model alone."""

    step: Step
    error: str = ""
    ms: int = 0
    sensitive: bool = False
    outage: bool = False  # see `runner.Run`

    @classmethod
    def success(cls, call: Call, result: Any, ms: int) -> "Finished":
        return cls(Step(call.name, call.args, ok=True, result=result), ms=ms)

    @classmethod
    def failure(cls, call: Call, error: str, ms: int = 0) -> "Finished":
        return cls(Step(call.name, call.args, ok=False, result=None), error, ms)

    def result_of(self, call: Call) -> Result:
        return Result(call, self.step.result) if self.step.ok else Result(call, error=self.error)


@dataclass
class Leg:
    """What one request adds to an answer. A pause ends a leg, and its confirmation starts one."""

    shown: list[str] = field(default_factory=list)
    transcript: str | None = None
    finished: list[Finished] = field(default_factory=list)
    meter: Meter = field(default_factory=Meter)
    last_call: Reply | str | None = None  # the model's last reply, or why it failed
    first_word_at: float | None = None
    system: str = ""
    knowledge_version: int | None = None  # that the first search saw: see `Results.version`


@dataclass
class Progress:
    messages: list[Message] = field(default_factory=list)
    spoken: bool = False
    model_calls: int = 0
    # One place for each call in the model's last message, None until that call has ended.
    results: list[Finished | None] = field(default_factory=list)
    earlier_steps: list[Step] = field(default_factory=list)
    passages: list[Citation] = field(default_factory=list)
    fragments: list[int] = field(default_factory=list)  # those that the passages are made of
    origins: list[int] = field(default_factory=list)  # and what those belong to
    pieces: dict[str, list[int]] = field(default_factory=dict)  # those given, by attachment
    attached: int = 0  # how many of the passages' characters come from attachments
    weak: bool = False  # the question's own search found only what is closest
    approval: Approval | None = None
    actions: list[Action] = field(default_factory=list)
    status: Status = Status.STOPPED  # until something better is known
    leg: Leg = field(default_factory=Leg)

    @property
    def steps(self) -> list[Step]:
        return self.earlier_steps + [each.step for each in self.results if each]

    @property
    def urls(self) -> set[str]:
        """Those that a reply may link to. A tool is no source for a host that the model named."""
        found: set[str] = set()
        written = ""
        for step in self.steps:
            urls = set(markdown.urls_in(step.result))
            if step.tool != SEARCH:
                written += json.dumps(step.args, ensure_ascii=False)
                urls -= links.named_in(written, urls)
            found |= urls
        return found

    def given(self) -> str:
        """All the text that the model was given, or heard."""
        asked = [message.text for message in self.messages if not message.provider]
        results = json.dumps([step.result for step in self.steps], ensure_ascii=False)
        return "\n".join([self.leg.system, self.leg.transcript or "", *asked, results])

    def add_passage(
        self, title: str, url: str | None, content: str, link: str | None = None
    ) -> int:
        """Gives the number that cites it."""
        self.passages.append(Citation(len(self.passages) + 1, title, url, content, link))
        return len(self.passages)

    def dump(self) -> str:
        # Escaped text rather than jsonb, which refuses some of what a provider's content can hold.
        return json.dumps({name: value for name, value in asdict(self).items() if name != "leg"})

    @staticmethod
    def load(text: str) -> "Progress":
        progress = _stored.validate_python(json.loads(text))
        progress.messages = [
            replace(each, parts=[*map(_restored, each.parts)]) for each in progress.messages
        ]
        return progress


def _restored(part: Part) -> Part:
    """A picture has the same fields as a recording, and a recording is never stored."""
    return Image(part.mime, part.data) if isinstance(part, Audio) else part


_stored = TypeAdapter(Progress)
