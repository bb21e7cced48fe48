"""The options of `rank`, `cost` and `size`."""

from collections.abc import Iterable
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field

from tokfair.core.options import Flag, Names, Offline, Options, UserPath

MAX_AMOUNT = 10**12


def _as_words(mix: Any) -> Any:
    """Turn a mapping or a list of pairs into the command line's LANGUAGE=SHARE words."""
    if isinstance(mix, str) or not isinstance(mix, Iterable):
        return (mix,)
    items = mix.items() if hasattr(mix, "items") else mix
    return tuple(
        f"{item[0]}={item[1]}" if isinstance(item, tuple | list) and len(item) == 2 else item
        for item in items
    )


def _only_item(value: Any) -> Any:
    return value[0] if isinstance(value, list | tuple) and len(value) == 1 else value


def _per_model(text: str, unit: str, names: str = "") -> Flag:
    return Flag(text, f"[MODEL=]{unit}", names, repeatable=True)


def _mix(text: str, metavar: str = "LANGUAGE[=SHARE]") -> Flag:
    return Flag(text, metavar, positional=True, repeatable=True)


Words = Annotated[tuple[str, ...], BeforeValidator(_as_words)]
OneName = Annotated[str | None, BeforeValidator(_only_item)]
_WHOLE_AS_INT = AfterValidator(lambda amount: int(amount) if amount.is_integer() else amount)
Amount = Annotated[float | None, Field(ge=0, le=MAX_AMOUNT), _WHOLE_AS_INT]
PositiveAmount = Annotated[float | None, Field(ge=1, le=MAX_AMOUNT), _WHOLE_AS_INT]


class AdviceOptions(Options):
    result: Annotated[Any, Flag("Use this result instead of the leaderboard.", "DIR")] = None


class RankOptions(AdviceOptions):
    languages: Annotated[Words, _mix("Such as Burmese, or hi=60 ta=30 en=10.")]
    tokenizers: Annotated[
        Names, Flag("Rank only this tokenizer or model.", "NAME", "--tokenizer -t", repeatable=True)
    ] = ()
    encoders: Annotated[bool, Flag("Rank encoders such as XLM-R together with the rest.")] = False


class CostOptions(AdviceOptions):
    languages: Annotated[Words, _mix("Such as Burmese, or hi=60 en=40. Default: all.")] = ()
    model: Annotated[
        Names,
        Flag(
            "Such as gpt-4o. Default: the current models.", "MODEL", "--model -m", repeatable=True
        ),
    ] = ()
    provider: Annotated[Any, _per_model("Who serves the model, such as groq.", "ID")] = None
    tokenizer: Annotated[
        Any, _per_model("The model's tokenizer, if you know it.", "NAME", "--tokenizer -t")
    ] = None
    input_tokens: Annotated[
        Amount, Flag("A request's input, in the reference language. Default: 1000.", "N")
    ] = None
    output_tokens: Annotated[
        Amount, Flag("A request's output, in the reference language. Default: 500.", "N")
    ] = None
    input_words: Annotated[Amount, Flag("The input in words, instead of tokens.", "N")] = None
    output_words: Annotated[Amount, Flag("The output in words, instead of tokens.", "N")] = None
    system_tokens: Annotated[
        Amount, Flag("The size of a system prompt that is the same in every language.", "N")
    ] = None
    system_prompt: Annotated[
        UserPath | None, Flag("A file with the system prompt, instead of its size.", "FILE")
    ] = None
    cached: Annotated[bool, Flag("Price the system prompt at the cached rate.")] = False
    requests: Annotated[PositiveAmount, Flag("Requests a month, for a monthly bill.", "N")] = None
    messages: Annotated[
        PositiveAmount, Flag("Chat messages in a request, to count the chat format's tokens.", "N")
    ] = None
    tokens_per_message: Annotated[
        Amount, Flag("Tokens that the chat format adds to each message.", "N")
    ] = None
    tokens_per_request: Annotated[
        Amount, Flag("Tokens that the chat format adds to each request.", "N")
    ] = None
    input_price: Annotated[Any, _per_model("The price of a million input tokens.", "USD")] = None
    output_price: Annotated[Any, _per_model("The price of a million output tokens.", "USD")] = None
    cached_price: Annotated[Any, _per_model("The price of a million cached tokens.", "USD")] = None
    context_window: Annotated[Any, _per_model("The context window, in tokens.", "N")] = None
    plot: Annotated[UserPath | None, Flag("Draw the prices to a .png, .svg or .pdf.", "FILE")] = (
        None
    )
    offline: Offline = False


class SizeOptions(AdviceOptions):
    languages: Annotated[Words, _mix("Such as Tamil or ta. Default: all.", "LANGUAGE")] = ()
    tokenizer: Annotated[
        OneName, Flag("A tokenizer or a model.", "NAME", "--tokenizer -t --model -m")
    ] = None
    model: OneName = None
    tokens: Annotated[
        float,
        Field(ge=1, le=MAX_AMOUNT),
        _WHOLE_AS_INT,
        Flag("A text's size in the reference language. Default: 500.", "N"),
    ] = 500
    percentile: Annotated[
        float,
        Field(ge=50, lt=100),
        Flag("The share of texts that must fit. Default: 99.", "PERCENT"),
    ] = 99
