"""The floor: a loop on httpx with no retry, check, timeout or accounting."""

import asyncio

import httpx
import orjson
from django.conf import settings

from assistant.chat import retrieval
from assistant.database import visit
from assistant.llm.transport import LoopTransport
from assistant.tools.registry import tools
from benchmarks.peers import work

client = httpx.AsyncClient(
    transport=LoopTransport(),
    base_url=f"{settings.GEMINI_BASE_URL}/v1beta/models/",
    headers={"x-goog-api-key": settings.GEMINI_API_KEY, "content-type": "application/json"},
    timeout=60,
)


async def search(query, user):
    model = settings.GEMINI_EMBED_MODEL
    content = {"parts": [{"text": work.query_text(query)}]}
    body = {"content": content, "outputDimensionality": 768}
    response = await client.post(f"./{model}:embedContent", content=orjson.dumps(body))
    return await visit(work.nearest, orjson.loads(response.content)["embedding"]["values"], user)


async def respond_to(call, user):
    if call["name"] == retrieval.SEARCH:
        result = await search(call["args"]["query"], user)
    else:
        result = await visit(work.hr, call["name"], user, **call["args"])
    response = {"id": call["id"], "name": call["name"], "response": {"output": result}}
    return {"functionResponse": response}


async def answer(question, user, search_first):
    passages = [work.attached(await search(question, user))] if search_first else []
    offered = [retrieval.DECLARATION, *(tool.declaration for tool in tools.values() if user)]
    declared = [
        {
            "name": each.name,
            "description": each.description,
            "parametersJsonSchema": each.parameters,
        }
        for each in offered
    ]
    contents = [{"role": "user", "parts": [{"text": text} for text in [*passages, question]]}]
    body = {
        "contents": contents,
        "systemInstruction": {"parts": [{"text": work.system(user)}]},
        "tools": [{"functionDeclarations": declared}],
    }
    url = f"./{settings.GEMINI_MODEL}:streamGenerateContent?alt=sse"
    while True:
        parts = []
        async with client.stream("POST", url, content=orjson.dumps(body)) as response:
            async for line in response.aiter_lines():
                if line.startswith("data:"):
                    for part in orjson.loads(line[5:])["candidates"][0]["content"]["parts"]:
                        parts.append(part)
                        if part.get("text"):
                            yield part["text"]
        calls = [part["functionCall"] for part in parts if "functionCall" in part]
        if not calls:
            return
        results = await asyncio.gather(*(respond_to(call, user) for call in calls))
        contents += [{"role": "model", "parts": parts}, {"role": "user", "parts": results}]
