"""The same assistant, written with each peer as its docs advise.

Each module has `answer(question, user, search_first)`, which yields the text as it comes.
"""
