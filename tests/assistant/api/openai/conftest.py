"""OpenAI's own client, pointed at our door."""

import pytest
from openai import AsyncOpenAI

from tests.clients import abearer, in_process


@pytest.fixture
async def sdk(assistant, handbook):
    """OpenAI's own client, retries and all, with the token of ana."""
    key = (await abearer("ana"))["Authorization"].removeprefix("Bearer ")
    address = "http://localhost/v1"
    async with AsyncOpenAI(api_key=key, base_url=address, http_client=in_process()) as client:
        yield client


@pytest.fixture
def create(sdk):
    def create(*messages, model="default", **options):
        listed = [m if isinstance(m, dict) else {"role": "user", "content": m} for m in messages]
        return sdk.chat.completions.create(model=model, messages=listed, **options)

    return create


@pytest.fixture
def whole(create):
    async def whole(*messages, **options):
        return (await create(*messages, **options)).choices[0].message.content

    return whole


@pytest.fixture
def streamed(create):
    async def streamed(*messages):
        chunks = await create(*messages, stream=True)
        return "".join([chunk.choices[0].delta.content or "" async for chunk in chunks])

    return streamed
