"""The report of audit."""

from fluency.report.blocks import Block, Document, Heading, Table, interval
from fluency.report.studies import signatures
from fluency.reward.audit import Audit

_COLUMNS = ["cheat", "pairs", "rewrite wins", "95% interval", "ties", "cheat wins"]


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
    every = [
        [judge, kind, a.n, a.rate, interval(a.interval), a.ties / a.n, a.losses / a.n]
        for judge, found in result.results.items()
        for kind, a in found.items()
    ]
    return Document(
        f"Audit on {result.name}: {result.n:,} human rewrites",
        [*blocks, *signatures(result.signatures)],
        Table(["reward", *_COLUMNS], every),
    )
