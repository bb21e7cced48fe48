"""Count tokens. A cell is one tokenizer on one language; cells run in parallel and are cached."""
