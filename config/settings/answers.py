"""Which models answer, and what they are given."""

from config import values
from config.environment import text

# Gemini

GEMINI_API_KEY = text("GEMINI_API_KEY")
GEMINI_VERTEX_PROJECT = text("GEMINI_VERTEX_PROJECT")
GEMINI_VERTEX_LOCATION = text("GEMINI_VERTEX_LOCATION", "global")
GEMINI_BASE_URL = values.url("GEMINI_BASE_URL", "https", "http")
GEMINI_MODEL = text("GEMINI_MODEL", "gemini-3.8-flash")
GEMINI_TTS_MODEL = text("GEMINI_TTS_MODEL", "gemini-3.8-flash-tts")
GEMINI_TTS_VOICE = text("GEMINI_TTS_VOICE", "Kore")
GEMINI_EMBED_MODEL = text("GEMINI_EMBED_MODEL", "gemini-embedding-2")

# An OpenAI-compatible server

OPENAI_MODEL = text("OPENAI_MODEL")
OPENAI_API_KEY = text("OPENAI_API_KEY")
OPENAI_EMBED_MODEL = text("OPENAI_EMBED_MODEL")
OPENAI_STT_MODEL = text("OPENAI_STT_MODEL")
OPENAI_TTS_MODEL = text("OPENAI_TTS_MODEL")
OPENAI_TTS_VOICE = text("OPENAI_TTS_VOICE", "alloy")

# The assistant

PARLOIR_MODE = values.choice("PARLOIR_MODE", "gemini", "gemini", "openai", "search")
PARLOIR_EMBEDDERS = {
    "gemini": "assistant.chat.embedders.GeminiEmbedder",
    "openai": "assistant.chat.embedders.OpenAIEmbedder",
    "local": "knowledge.embedding.local.LocalEmbedder",
}
_openai = PARLOIR_MODE == "openai"
_embeds = PARLOIR_MODE == "gemini" or (_openai and OPENAI_EMBED_MODEL)
PARLOIR_EMBEDDER = values.choice(
    "PARLOIR_EMBEDDER", PARLOIR_MODE if _embeds else "none", *PARLOIR_EMBEDDERS, "none"
)
# Other programs read this name too, so its value is judged only where it is used.
OPENAI_BASE_URL = text("OPENAI_BASE_URL")
if _openai or PARLOIR_EMBEDDER == "openai":
    values.url("OPENAI_BASE_URL", "https", "http")
if _openai:
    values.require("PARLOIR_MODE=openai", "OPENAI_BASE_URL", "OPENAI_MODEL")
if PARLOIR_EMBEDDER == "openai":
    values.require("PARLOIR_EMBEDDER=openai", "OPENAI_BASE_URL", "OPENAI_EMBED_MODEL")
# A local model can take minutes over a long prompt.
PARLOIR_MODEL_SILENCE_SECONDS = values.number(
    "PARLOIR_MODEL_SILENCE_SECONDS", 300 if _openai else 20, least=1
)
PARLOIR_MODEL_CALL_SECONDS = values.number(
    "PARLOIR_MODEL_CALL_SECONDS",
    max(600 if _openai else 90, PARLOIR_MODEL_SILENCE_SECONDS),
    least=1,
)
PARLOIR_TRANSCRIBER = "assistant.studio.scans.Transcriber"
PARLOIR_LOCAL_MODEL = text("PARLOIR_LOCAL_MODEL", "ibm-granite/granite-embedding-107m-multilingual")
PARLOIR_TOOL_APPS = [
    app for app in values.items("PARLOIR_TOOL_APPS", "assistant.contrib.hr") if app != "none"
]
PARLOIR_FOLDER_ROOTS = values.folders("PARLOIR_FOLDER_ROOTS")
PARLOIR_PRIVATE_SITES = values.items("PARLOIR_PRIVATE_SITES")
PARLOIR_HOLIDAYS = text("PARLOIR_HOLIDAYS", "FR")
PARLOIR_MODEL_CALLS_STAFF = values.number("PARLOIR_MODEL_CALLS_STAFF", 6, least=1)
PARLOIR_MODEL_CALLS_PUBLIC = values.number("PARLOIR_MODEL_CALLS_PUBLIC", 4, least=1)
PARLOIR_PASSAGE_CHARACTERS = values.number("PARLOIR_PASSAGE_CHARACTERS", 12_000, least=1000)
# Only Gemini is sure to have the context for more.
_attached = PARLOIR_PASSAGE_CHARACTERS * (1 if _openai else 3)
PARLOIR_ATTACHMENT_CHARACTERS = min(
    values.number("PARLOIR_ATTACHMENT_CHARACTERS", _attached, least=1000), 120_000
)
PARLOIR_APPROVAL_MINUTES = values.number("PARLOIR_APPROVAL_MINUTES", 60, least=1)
PARLOIR_RETENTION_DAYS_STAFF = values.number("PARLOIR_RETENTION_DAYS_STAFF", 0)
PARLOIR_RETENTION_DAYS_PUBLIC = values.number("PARLOIR_RETENTION_DAYS_PUBLIC", 30)
PARLOIR_HANDOFF_EMAILS = values.items("PARLOIR_HANDOFF_EMAILS")
