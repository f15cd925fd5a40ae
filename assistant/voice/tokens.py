"""Proof that the assistant wrote a sentence, so that visitors can have nothing else spoken."""

from datetime import timedelta

from django.core.signing import BadSignature, TimestampSigner

LIFETIME = timedelta(minutes=30)  # outlasts the reading of a long answer


def sign(text: str) -> str:
    return _signer().sign(text).removeprefix(f"{text}:")


def vouches_for(token: str, text: str) -> bool:
    try:
        # Comparing stops a caller from moving the end of a signed text into the token.
        return _signer().unsign(f"{text}:{token}", max_age=LIFETIME) == text
    except BadSignature:
        return False


def _signer() -> TimestampSigner:
    return TimestampSigner(salt="parloir.sentence")
