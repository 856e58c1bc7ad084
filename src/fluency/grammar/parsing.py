"""Parsing texts, with a shipped grammar or another."""

from collections.abc import Sequence
from functools import cache

from fluency.core import shipped
from fluency.core.errors import TextError
from fluency.core.normalising import tidy
from fluency.grammar.latent import Grammar
from fluency.grammar.parser import Parse, Parser
from fluency.grammar.sentence import Sentence
from fluency.grammar.trees import tokenise

MAX_TOKENS = 2000  # pages of text: parsing is slow enough that a stray document would stall a job


@cache
def _parser(grammar: shipped.Shipped) -> Parser:
    return Parser(Grammar.from_model(grammar.model))


def shipped_parser(grammar: shipped.Shipped | None = None) -> Parser:
    """Built once per process. The default is the newest grammar."""
    return _parser(grammar or shipped.get("pcfg"))


def parse_texts(parser: Parser, texts: Sequence[str]) -> list[Parse]:
    sentences = [tokenise(tidy(text))[0] for text in texts]
    for index, tokens in enumerate(sentences):
        if not 0 < len(tokens) <= MAX_TOKENS:
            raise TextError(
                index, f"has {len(tokens):,} tokens; the parser takes 1 to {MAX_TOKENS:,}"
            )
    return parser.parse_all(sentences)


def sentences_of(texts: Sequence[str], grammar: shipped.Shipped | None = None) -> list[Sentence]:
    return [Sentence(parse.tree) for parse in parse_texts(shipped_parser(grammar), texts)]
