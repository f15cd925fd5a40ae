"""Tool calls share their places fairly."""

from hypothesis import given
from hypothesis import strategies as st

from assistant.tools.shares import Claim, Places

CALLS = st.lists(st.tuples(st.sampled_from("abc"), st.sampled_from("xyz")), max_size=30)


@given(CALLS, st.randoms())
def test_nobody_holds_every_place_and_everyone_gets_a_turn(calls, random):
    places, running, served = Places(5), [], 0

    def claim(*holders):
        made = Claim(dict.fromkeys(holders, 5), lambda: running.append(made))
        return made

    for call in calls:
        places.request(claim(*call))
    while running:
        assert len(running) <= 5
        assert all(sum(name in each.holders for each in running) < 5 for name in "abcxyz")
        places.release(running.pop(random.randrange(len(running))))
        served += 1
    assert served == len(calls)
