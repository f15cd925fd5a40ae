"""Each way in which servers write a reply gives the same one."""

import json

import pytest

from assistant.llm import Message, Meter, ModelError, Restart, Result
from assistant.llm.openai.reply import LONGEST
from assistant.llm.openai.thoughts import Sieve
from tests.assistant.llm.openai.conftest import asking, streamed
from tests.standin import calls, cut, raw, say
from tests.standin.openai import MODELS, deltas, recordings

OSLO, ROME = '{"city": "Oslo"}', '{"city": "Rome"}'
DEEP = "[" * 700 + "]" * 700


def piece(arguments="", name=None, **fields):
    return {"tool_calls": [{"function": {"name": name, "arguments": arguments}, **fields}]}


def start(arguments="", **fields):
    return piece(arguments, "weather", **fields)


A, B = {"id": "aaaaaaaaa"}, {"id": "bbbbbbbbb"}
TWO_CALLS = {
    "interleaved pieces": [
        *(start(index=0, **A), start(index=1, **B)),
        *(piece(OSLO[:4], index=0), piece(ROME, index=1), piece(OSLO[4:], index=0)),
    ],
    "no index": [start(**A), piece(OSLO), start(ROME[:4], **B), piece(ROME[4:])],
    "index always 0": [start(OSLO, index=0, **A), start(index=0, **B), piece(ROME, index=0)],
    "no id": [start(OSLO, index=0), start(index=1), piece(ROME, index=1)],
    "neither": [start(OSLO), start(ROME)],
    "one id for both": [start(OSLO, index=0, **A), start(ROME, index=1, **A)],
    "id and name repeated": [start(OSLO[:4], **A), start(OSLO[4:], **A), start(ROME, **B)],
    "arguments as objects": [start(json.loads(OSLO), **A), start(json.loads(ROME), **B)],
}


@pytest.mark.parametrize("shape", TWO_CALLS)
async def test_parallel_calls_are_told_apart_and_answered(model, standin, shape):
    standin.script(deltas(*TWO_CALLS[shape], finish="stop"), say("Mild."))
    reply = await model.generate(asking(), Meter())
    assert [(call.name, call.args["city"]) for call in reply.calls] == [
        ("weather", "Oslo"),
        ("weather", "Rome"),
    ]
    results = Message("user", [Result(call, "Mild") for call in reply.calls])
    await model.generate(asking(Message.of("user", "Hi"), reply.message, results), Meter())
    echoed = [each["tool_call_id"] for each in standin.requests[1]["messages"][-2:]]
    assert echoed == [call.id for call in reply.calls]
    assert (echoed[0] == A["id"]) == (shape not in ("no id", "neither"))


async def test_thoughts_and_signatures_go_back_with_the_results(model, standin):
    thought = {"type": "reasoning.text", "index": 0}
    standin.script(
        deltas(
            {"reasoning_content": "Hm", "reasoning_details": [thought | {"text": "H"}]},
            {"reasoning_details": [thought | {"text": "m", "signature": "s"}]},
            start(extra_content={"google": "signed"}, **A),
        )
    )
    said = (await model.generate(asking(), Meter())).content
    assert said["reasoning_content"] == "Hm"
    assert said["reasoning_details"] == [thought | {"text": "Hm", "signature": "s"}]
    assert said["tool_calls"][0]["extra_content"] == {"google": "signed"}


@pytest.mark.parametrize(
    "response",
    [
        deltas({"reasoning_content": "Secret"}, "Yes."),
        deltas({"reasoning": "Secret"}, "Yes."),
        deltas(
            {"content": [{"type": "thinking", "thinking": [{"type": "text", "text": "Secret"}]}]},
            {"content": [{"type": "text", "text": "Yes."}]},
        ),
        deltas("<thi", "nk>Secret</", "think>\n\nYes."),
        deltas(b": PROCESSING", "Yes.", finish=None),
        deltas("Yes.", done=False),
        deltas({"refusal": "Yes."}),
        raw({"choices": [{"message": {"content": "Yes."}, "finish_reason": "stop"}]}),
    ],
)
async def test_only_the_answer_is_shown(model, standin, response):
    standin.script(response)
    *text, reply = await streamed(model)
    assert "".join(text) == reply.text == "Yes." and reply.finish == "stop"


def test_tags_are_found_wherever_the_text_is_split():
    text = "<think>a < b</think> 1 < 2, <t> <think>more</think>and <"
    for at in range(len(text)):
        sieve = Sieve(wary=False)
        pieces = [sieve.feed(text[:at]), sieve.feed(text[at:]), sieve.feed("", last=True)]
        assert "".join(pieces) == "1 < 2, <t> and <"


def test_a_tag_between_backticks_is_part_of_the_answer():
    answer = "Use `<think>`, as in `<think>a</think>`, and end with `</think>`."
    for thoughts in ("", "<think>a ` b</think>", "`a`\n```</think>"):
        sieve = Sieve(wary=True)
        assert "".join(map(sieve.feed, thoughts + answer)) + sieve.feed("", last=True) == answer


async def test_a_tag_in_mid_answer_that_is_never_closed_hides_nothing(model, standin):
    pieces = ["It writes <thi", "nk> first", ", then answers."]
    standin.script(say(pieces, gap=0.01), deltas(*pieces, finish="length"))
    *text, reply = await streamed(model)
    assert "".join(text) == reply.text == "".join(pieces)
    assert (await streamed(model))[-1].text == "It writes "  # the rest may be thoughts


async def test_thoughts_with_no_opening_tag_are_taken_back_and_then_held(model, standin):
    unopened = say(["Secret", "</think>Yes."], gap=0.05)
    standin.script(unopened, say("Plain."), unopened)
    assert (await streamed(model))[-3:-1] == [Restart(), "Yes."]
    assert (await streamed(model))[:-1] == ["Plain."]
    assert (await streamed(model))[:-1] == ["Yes."]


@pytest.fixture
def named(connect, monkeypatch):
    def named(name):
        monkeypatch.setitem(MODELS, "chat", name)
        return connect(name)

    return named


@pytest.mark.parametrize("name", ["deepseek-ai/DeepSeek-R1", "qwq:32b", "Qwen3-4B-Thinking-2507"])
async def test_a_model_known_to_think_so_shows_no_thought_even_once(named, standin, name):
    standin.script(
        deltas("Secret", finish="length"),
        deltas("Secret", finish=None, done=False),
        say(["Secret", "</think>Yes."], gap=0.02),
    )
    model = named(name)
    [reply] = await streamed(model)
    assert (reply.text, reply.finish) == ("", "cut")
    assert (await streamed(model))[:-1] == ["Yes."]


@pytest.mark.parametrize("first", [say("Plain."), deltas({"reasoning": "Secret"}, "Yes.")])
async def test_such_a_model_streams_once_its_thoughts_prove_to_be_apart(named, standin, first):
    standin.script(first, say(["One", " two"], gap=0.05))
    await streamed(model := named("deepseek-r1"))
    assert (await streamed(model))[:-1] == ["One", " two"]


@pytest.mark.parametrize(("reason", "finish"), [("length", "cut"), ("content_filter", "blocked")])
async def test_a_reply_that_is_stopped_calls_nothing(model, standin, reason, finish):
    standin.script(deltas("So", start('{"ci', **A), finish=reason))
    reply = await model.generate(asking(), Meter())
    assert (reply.text, reply.calls, reply.finish) == ("So", (), finish)


async def test_a_model_that_never_ends_is_cut(model, standin):
    standin.script(say(["la " * LONGEST, "la"], gap=0.02, finish="hang"))
    assert (await model.generate(asking(), Meter())).finish == "cut"
    standin.script(deltas(start('{"city": "' + "la " * LONGEST), finish=None, done=False))
    assert (await model.generate(asking(), Meter())).finish == "cut"


async def test_a_line_that_never_ends_is_not_kept(model, standin, monkeypatch):
    monkeypatch.setattr("assistant.llm.attempt.LONGEST_BODY", 1000)
    standin.script(raw("data: " + "a" * 1000))
    with pytest.raises(ModelError, match="does not end"):
        await streamed(model)


@pytest.mark.parametrize("count", [-5, 10**30])
async def test_a_count_that_cannot_be_is_not_charged(model, standin, count):
    usage = {
        "prompt_tokens": count,
        "completion_tokens": count,
        "prompt_tokens_details": {"cached_tokens": 10**6},
    }
    standin.script(deltas("Yes.", b"data: " + json.dumps({"usage": usage}).encode()))
    await streamed(model, meter=(meter := Meter()))
    assert 0 < meter.prompt < 1000 and meter.output == meter.cached == 0


@pytest.mark.parametrize(
    "fault",
    [
        cut(["Par"]),
        deltas("Par", finish=None, done=False),
        deltas("Par", finish="error"),
        deltas("Par", b'data: {"error": {"code": 502}}'),
        deltas(b'data: {"error": {"code": "tool_use_failed", "status_code": 400}}'),
        deltas(start('{"city', **A)),
        deltas(start(f'{{"city": {DEEP}}}', **A)),
        deltas(f'data: {{"error": {DEEP}}}'.encode()),
        deltas({"content": 7}),
        deltas(b'data: {"choices": "none"}'),
        deltas("<think>Only thoughts</think>"),
    ],
)
async def test_a_broken_stream_is_asked_for_again(model, standin, fault):
    standin.script(fault, say("Whole."))
    *before, text, reply = await streamed(model)
    assert text == reply.text == "Whole." and before in ([], ["Par", Restart()])


async def test_tokens_are_the_servers_own_or_else_estimated(model, standin):
    usage = {
        "prompt_tokens": 50,
        "completion_tokens": 30,
        "prompt_tokens_details": {"cached_tokens": 8},
        "completion_tokens_details": {"reasoning_tokens": 20},
    }
    counted = deltas("Yes.", b"data: " + json.dumps({"choices": [], "usage": usage}).encode())
    standin.script(counted, deltas({"reasoning": "x" * 40}, "y" * 20))
    await streamed(model, meter=(told := Meter()))
    await streamed(model, meter=(guessed := Meter()))
    assert told == Meter(50, 10, 20, 8)
    assert guessed.prompt > 50 and (guessed.output, guessed.thoughts) == (5, 10)


async def test_text_before_calls_is_kept(model, standin):
    standin.script(calls(("clock", {}), text="Looking."))
    reply = await model.generate(asking(), Meter())
    assert (reply.text, reply.calls[0].args) == ("Looking.", {})


RECORDED = {
    "crusoe_text": ["1, 2, 3, 4, 5"],
    "deepseek_reasoning": ["Hello there!"],
    "groq_404_model": ["Misconfigured"],
    "groq_error_in_stream_then_call": ["get_something_by_name", "The tool returned"],
    "huggingface_text": ["Paris"],
    "mistral_thinking_in_content_list": ["To cross the street"],
    "openai_parallel_and_chained_calls": ["get_country get_product_name", "get_weather", "final_"],
    "openrouter_429": ["Throttled"],
    "openrouter_error_in_stream": ["Rejected"],
    "snowflake_text": ["4"],
}


@pytest.mark.parametrize("file", recordings(), ids=lambda file: file.stem)
async def test_real_servers_recordings_are_read(model, standin, file):
    responses = [each["response"] for each in json.loads(file.read_bytes())["exchanges"]]
    standin.script(*(raw(each["body"], each["status"], each["content_type"]) for each in responses))
    for expected in RECORDED.get(file.stem, [""]):
        try:
            reply = await model.generate(asking(), meter := Meter())
        except ModelError as error:
            assert type(error).__name__.startswith(expected)
        else:
            assert (" ".join(call.name for call in reply.calls) or reply.text).startswith(expected)
            assert meter.prompt and meter.output
