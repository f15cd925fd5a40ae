"""The google-genai SDK: one client on aiohttp, streaming, with automatic function calling."""

from django.conf import settings
from google.genai import types

from benchmarks.peers import functions, work


async def answer(question, user, search_first):
    chat = functions.client.aio.chats.create(
        model=settings.GEMINI_MODEL,
        config=types.GenerateContentConfig(
            system_instruction=work.system(user),
            tools=functions.STAFF if user else functions.VISITOR,
        ),
    )
    parts = await functions.opening(question, user, search_first)
    async for chunk in await chat.send_message_stream(parts):
        if not chunk.function_calls and (text := chunk.text):
            yield text
