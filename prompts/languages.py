"""The seven languages, and the many ways to spell their codes."""

NAMES = {
    "mn": "Mongolian (Cyrillic script)",
    "en": "English",
    "ar": "Arabic",
    "zh": "Chinese (Simplified)",
    "fr": "French",
    "ru": "Russian",
    "es": "Spanish",
}
DEFAULT = "en"


def normalise(tag: str) -> str | None:
    """Turn `fr-FR`, `FR` or `zh_Hans` into one of our codes."""
    code = tag.strip().lower().replace("_", "-").partition("-")[0]
    return code if code in NAMES else None


def locale(code: str) -> str:
    """Django's name for one of our languages."""
    return "zh-hans" if code == "zh" else code
