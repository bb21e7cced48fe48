"""Judge a change of tokenizer by a policy, from results and baseline files alone."""
