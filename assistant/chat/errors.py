"""Why a question is refused. Each door puts these in its own terms."""


class ChatError(Exception):
    pass


class NotFound(ChatError):
    """The assistant, the conversation or the card does not exist, or is not for this asker."""


class Closed(ChatError):
    """The conversation's assistant is disabled, deleted, or no longer open to the asker."""


class Mismatch(ChatError):
    """The question names another assistant than its conversation's."""


class WrongSite(ChatError):
    """The page's origin, which is the message, is not among the assistant's sites."""


class NotAttached(ChatError):
    """A file cannot go with the question. The message is for the caller."""


class NotPending(ChatError):
    """The card has been answered, is being answered, or has expired."""


class Irreplaceable(ChatError):
    """The turn cannot give way to another. The message says why."""


class Repeated(ChatError):
    """A question with this key is stored already. The message is its conversation's id."""


class TooBusy(ChatError):
    """A confirmed call could not be started in time. Its card still waits."""


class Deactivated(ChatError):
    """The user's account was closed while they were being answered."""


class Unable(ChatError):
    """No model here has the ability that is asked for. The message is for the caller."""


class Capped(ChatError):
    """A daily cap or the monthly budget is reached, for `seconds` more."""

    def __init__(self, seconds: float) -> None:
        super().__init__(seconds)
        self.seconds = seconds
