"""The tools as plain async functions, which google-genai and pydantic-ai both take."""

from contextvars import ContextVar
from datetime import date
from typing import Literal

from django.conf import settings
from django.utils import timezone
from google import genai
from google.genai import types

from assistant.database import visit
from benchmarks.peers import work

user = ContextVar("user")
client = genai.Client(
    api_key=settings.GEMINI_API_KEY,
    http_options=types.HttpOptions(base_url=settings.GEMINI_BASE_URL),
)


async def search_knowledge(query: str) -> list[dict]:
    """Search the organisation's documents. Returns numbered passages to cite."""
    response = await client.aio.models.embed_content(
        model=settings.GEMINI_EMBED_MODEL,
        contents=work.query_text(query),
        config=types.EmbedContentConfig(output_dimensionality=768),
    )
    return await visit(work.nearest, response.embeddings[0].values, user.get())


async def get_server_time() -> dict:
    """Give the current date and time in the organisation's time zone."""
    return {"now": timezone.localtime().isoformat()}


async def chercher_employe(nom: str) -> dict:
    """Find employees by name, whole or in part, and give their employe_id and department."""
    return await visit(work.hr, "chercher_employe", user.get(), nom=nom)


async def consulter_solde(employe_id: str) -> dict:
    """Give the days of paid leave (conges_payes) and RTT that an employee has left."""
    return await visit(work.hr, "consulter_solde", user.get(), employe_id=employe_id)


async def lister_demandes(employe_id: str) -> dict:
    """List an employee's leave requests, latest first."""
    return await visit(work.hr, "lister_demandes", user.get(), employe_id=employe_id)


async def creer_demande_conges(
    employe_id: str, type_conge: Literal["conges_payes", "rtt"], date_debut: str, date_fin: str
) -> dict:
    """Request leave for the user or one of their direct reports. Both dates are included."""
    dates = {"date_debut": date.fromisoformat(date_debut), "date_fin": date.fromisoformat(date_fin)}
    booking = {"employe_id": employe_id, "type_conge": type_conge, **dates}
    return await visit(work.hr, "creer_demande_conges", user.get(), **booking)


async def annuler_demande(demande_id: int) -> dict:
    """Cancel a leave request that has not started. lister_demandes gives its demande_id."""
    return await visit(work.hr, "annuler_demande", user.get(), demande_id=demande_id)


VISITOR = [search_knowledge]
STAFF = [
    search_knowledge,
    get_server_time,
    chercher_employe,
    consulter_solde,
    lister_demandes,
    creer_demande_conges,
    annuler_demande,
]


async def opening(question, asker, search_first):
    """The parts of the user's turn."""
    user.set(asker)
    passages = [work.attached(await search_knowledge(question))] if search_first else []
    return [*passages, question]
