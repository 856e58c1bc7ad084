"""Tokens, sentences, cleaning, morphology and kinds of question."""
