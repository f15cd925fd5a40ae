"""Every way in which a stream can cut a text."""

from itertools import pairwise

from hypothesis import strategies as st


@st.composite
def chunked(draw, texts):
    text = draw(texts)
    anywhere = st.lists(st.integers(0, len(text)), max_size=20).map(sorted)
    cuts = draw(anywhere | st.just(range(len(text))))
    return [text[start:end] for start, end in pairwise([0, *cuts, len(text)])]


def made_of(*pieces):
    return st.lists(st.sampled_from(pieces) | st.text(max_size=3), max_size=30).map("".join)
