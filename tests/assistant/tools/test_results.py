"""What a tool returns becomes JSON, and leaks nothing."""

import itertools
import json
import uuid
from dataclasses import dataclass
from datetime import date
from decimal import Decimal

import pytest
from django.utils.translation import gettext_lazy
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import BaseModel

from assistant.contrib.hr.models import Balance, Kind
from assistant.tools.results import jsonable


@dataclass
class Price:
    amount: Decimal


class Day(BaseModel):
    on: date


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        (Price(Decimal("1.10")), {"amount": "1.10"}),
        (Day(on=date(2030, 1, 2)), {"on": "2030-01-02"}),
        ({date(2030, 1, 2): (1, {2}), 3: None}, {"2030-01-02": [1, [2]], "3": None}),
        ([float("nan"), Decimal("Infinity")], [None, None]),
        ("a\0b\udc00", "a\ufffdb\ufffd"),
        ([Kind.RTT, gettext_lazy("yes")], ["rtt", "yes"]),
        (uuid.UUID(int=0), "00000000-0000-0000-0000-000000000000"),
        (2**64, "18446744073709551616"),
    ],
)
def test_common_values_become_json(value, expected):
    assert jsonable(value) == expected


TEXT = st.text(st.characters(exclude_categories=[]), max_size=5)


@settings(max_examples=50)
@given(
    st.recursive(
        st.floats() | st.decimals() | st.datetimes() | TEXT,
        lambda inner: st.lists(inner) | st.dictionaries(TEXT, inner),
        max_leaves=8,
    )
)
def test_any_result_can_be_sent_and_stored(value):
    text = json.dumps(jsonable(value), allow_nan=False, ensure_ascii=False).encode()
    assert b"\\u0000" not in text


async def test_a_lazy_queryset_is_read_under_row_security(run):
    outcome = await run(lambda ctx: {"all": Balance.objects.all()})
    assert outcome.result == {"all": [{"employee_id": "E001", "conges_payes": 18, "rtt": 4}]}


async def test_the_user_s_password_hash_never_leaves(run):
    user = (await run(lambda ctx: ctx.user)).result
    assert user["username"] == "e001" and "password" not in user


async def test_an_endless_result_is_refused(run):
    assert "Ask for less" in (await run(lambda ctx: itertools.count())).error
