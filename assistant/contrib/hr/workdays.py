"""Count working days, by the weekends and public holidays of PARLOIR_HOLIDAYS."""

from datetime import date, timedelta
from functools import lru_cache
from typing import Any

from django.conf import settings
from django.core import checks


def count(start: date, end: date) -> int:
    days = (start + timedelta(offset) for offset in range((end - start).days + 1))
    return sum(_calendar(settings.PARLOIR_HOLIDAYS, day.year).is_working_day(day) for day in days)


@lru_cache(maxsize=32)
def _calendar(place: str, year: int) -> Any:
    import holidays

    country, _, region = place.strip().upper().partition("-")
    # Filled at once for its year, so that threads only ever read it.
    return holidays.country_holidays(country, subdiv=region or None, years=year, expand=False)


def check_country(**kwargs: Any) -> list[checks.CheckMessage]:
    try:
        if settings.PARLOIR_HOLIDAYS != "FR":  # the default is known, and the library slow to load
            count(date.today(), date.today())
    except NotImplementedError as error:
        hint = "Set it to a country code, with a region if need be: FR, MN, FR-57."
        return [checks.Error(f"PARLOIR_HOLIDAYS: {error}.", hint=hint, id="hr.E001")]
    return []
