"""Charniak's parser in a process of its own: one JSON request and one reply per line.

The parser holds one model per process and aborts on input that it dislikes.
"""

import json
import os
import sys


def serve(folder: str) -> None:
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # the parser prints to standard output
    from bllipparser import RerankingParser

    parser = RerankingParser()
    parser.load_parser_model(folder, nbest=1)
    print("null", file=replies, flush=True)
    for line in sys.stdin:
        found = parser.parse(json.loads(line), rerank=False)
        reply = [found[0].parser_score, str(found[0].ptb_parse)] if len(found) else None
        print(json.dumps(reply), file=replies, flush=True)


if __name__ == "__main__":
    serve(sys.argv[1])
