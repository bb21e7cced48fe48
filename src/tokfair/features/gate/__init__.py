"""Check a change of tokenizer against a policy. Start reading at check.py."""
