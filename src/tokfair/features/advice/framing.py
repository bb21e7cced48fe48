"""The tokens that a chat format adds to a request, the same in every language."""

import re
from dataclasses import dataclass

from tokfair.core.errors import InputError

# The cookbook adds 3 tokens and the role, itself 1, to each message, and 3 to prime the reply.
_COOKBOOK = "OpenAI's cookbook, How to count tokens with tiktoken"
_COOKBOOK_FIGURES = (3 + 1, 3)
_COOKBOOK_MODELS = re.compile(
    r"gpt-3\.5-turbo(-0613|-16k-0613|-0125)?|gpt-4(-32k)?(-0314|-0613)?"
    r"|gpt-4o(-2024-08-06)?|gpt-4o-mini(-2024-07-18)?"
)


@dataclass(frozen=True)
class Framing:
    messages: float
    per_message: float
    per_request: float
    source: str

    @property
    def tokens(self) -> float:
        return self.messages * self.per_message + self.per_request


def find_framing(
    model: str | None, messages: float | None, per_message: float | None, per_request: float | None
) -> Framing | None:
    """None without messages, and where neither the user nor the model's maker gives figures."""
    if messages is None:
        if (per_message, per_request) != (None, None):
            raise InputError("Framing needs --messages, the number of messages in a request.")
        return None
    if per_message is not None:
        return Framing(messages, per_message, per_request or 0, "your flags")
    if per_request is not None:
        raise InputError("--tokens-per-request needs --tokens-per-message too.")
    if _COOKBOOK_MODELS.fullmatch((model or "").lower()):
        return Framing(messages, *_COOKBOOK_FIGURES, _COOKBOOK)
    return None
