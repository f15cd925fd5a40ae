"""What the assistant tells the rest of the process."""

from django.dispatch import Signal

# Sent on the event loop with `turn` and `meter`, once a turn is stored. Receivers must not block.
answered = Signal()
