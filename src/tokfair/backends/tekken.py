"""Mistral's tekken.json: ranks for tiktoken, with the special tokens' ids in front."""

import base64

from tokfair.backends.base import Source
from tokfair.backends.files import parse_json
from tokfair.backends.ranks import Ranks


def load(source: Source) -> Ranks:
    content = parse_json(source.read(), source.files[0])
    config = content["config"]
    size, special = config["default_vocab_size"], config["default_num_special_tokens"]
    active = content["vocab"][: size - special]  # no model uses the later entries
    ranks = {base64.b64decode(entry["token_bytes"]): entry["rank"] + special for entry in active}
    named = {token["token_str"]: token["rank"] for token in content.get("special_tokens") or []}
    return Ranks(ranks, config["pattern"], size, special=named)
