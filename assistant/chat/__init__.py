"""A question's path. Start with `ask.py`, then `answer.py` and `loop.py`."""
