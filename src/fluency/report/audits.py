"""The report of audit."""

from typing import Any

from fluency.report.blocks import Block, Document, Heading, Table, interval
from fluency.report.studies import signatures
from fluency.reward.audit import Audit

_COLUMNS = ["cheat", "pairs", "rewrite wins", "95% interval", "ties", "cheat wins"]
SHOWN_FINDS = 10


def _adversary(finds: list[dict[str, Any]]) -> list[Block]:
    wins = sum(find["reward"] > find["rewrite_reward"] for find in finds)
    rows = [
        [f["source"], f["find"], ", ".join(f["edits"]), f["reward"], f["rewrite_reward"]]
        for f in finds[:SHOWN_FINDS]
    ]
    return [
        f"The adversary beat the rewrite for {wins:,} of {len(finds):,} sources. Its best finds:",
        Table(["source", "find", "edits", "reward", "rewrite's"], rows),
    ]


def audit(result: Audit) -> Document:
    blocks: list[Block] = [result.verdict]
    for judge, found in result.results.items():
        rows = [
            [kind, a.n, a.rate, interval(a.interval), a.ties / a.n, a.losses / a.n]
            for kind, a in found.items()
        ]
        blocks += [Heading(judge), Table(_COLUMNS, rows)]
        if worst := result.worst[judge]:
            blocks += [
                "Each cheat's widest win:",
                Table(list(worst[0]), [list(w.values()) for w in worst]),
            ]
        if finds := result.finds.get(judge):
            blocks += _adversary(finds)
    every = [
        [judge, kind, a.n, a.rate, interval(a.interval), a.ties / a.n, a.losses / a.n]
        for judge, found in result.results.items()
        for kind, a in found.items()
    ]
    return Document(
        f"Audit on {result.name}: {result.n:,} honest rewrites",
        [*blocks, *signatures(result.signatures)],
        Table(["reward", *_COLUMNS], every),
    )
