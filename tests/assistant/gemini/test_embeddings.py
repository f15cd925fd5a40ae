"""Embeddings, for both model families on both backends."""

import pytest

from assistant.gemini import Misconfigured, Unavailable
from tests.standin import embedding, fail, raw

from .conftest import EMBED

OLDER = "gemini-embedding-001"


def vectors(*values):
    return raw({"embeddings": [{"values": one} for one in values]})


@pytest.mark.parametrize("backend", ["gemini", "vertex"])
@pytest.mark.parametrize("model", [EMBED, OLDER])
async def test_each_text_gets_its_own_vector_in_order(request, backend, model):
    texts = [f"text {number}" for number in range(101)]
    found = await request.getfixturevalue(backend).embed(model, texts, query=False)
    assert found == [embedding(text) for text in texts]


async def test_the_task_is_a_prefix_or_a_field_as_the_model_wants(gemini, standin):
    for model in (EMBED, OLDER):
        await gemini.embed(model, ["a"], query=True)
        await gemini.embed(model, ["b", "c"], query=False, titles=["Leave", ""])
    assert [
        (one["content"]["parts"][0]["text"], one.get("taskType"), one.get("title"))
        for body in standin.embed_requests
        for one in body["requests"]
    ] == [
        ("task: search result | query: a", None, None),
        ("title: Leave | text: b", None, None),
        ("title: none | text: c", None, None),
        ("a", "RETRIEVAL_QUERY", None),
        ("b", "RETRIEVAL_DOCUMENT", "Leave"),
        ("c", "RETRIEVAL_DOCUMENT", None),
    ]


async def test_vectors_are_brought_to_unit_length(gemini, standin):
    standin.script_embed(vectors([3, 4] + [0] * 766))
    assert await gemini.embed(OLDER, ["a"], query=True) == [[0.6, 0.8] + [0] * 766]


@pytest.mark.parametrize(
    ("fault", "kind"),
    [
        (vectors([1] * 768), Unavailable),
        (vectors([1] * 768, [0] * 768), Unavailable),
        (vectors([1] * 768, [None] * 768), Unavailable),
        (vectors([1] * 384, [1] * 384), Misconfigured),
        (fail(503), Unavailable),
    ],
)
async def test_wrong_vectors_are_never_returned(gemini, standin, fault, kind):
    standin.script_embed(fault)
    with pytest.raises(kind):
        await gemini.embed(EMBED, ["a", "b"], query=False, attempts=1)


async def test_one_failure_among_many_requests_fails_the_call_plainly(vertex, standin):
    standin.script_embed(fail(403))
    with pytest.raises(Misconfigured):
        await vertex.embed(EMBED, ["a", "b", "c"], query=False)


async def test_no_text_makes_no_call(gemini, standin):
    assert await gemini.embed(EMBED, [], query=False) == []
    assert not standin.embed_requests
