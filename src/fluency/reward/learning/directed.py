"""Version 2 of the policy: the kind and place of each fault say which moves are on offer."""

from collections.abc import Callable, Iterator, Mapping
from random import Random
from typing import Any, NamedTuple

from fluency.core.faults import NOT_A_QUESTION
from fluency.grammar.parsing import sentences_of
from fluency.grammar.sentence import Sentence
from fluency.reward.learning import disfluencies as d
from fluency.reward.learning import forming as f
from fluency.reward.learning import moves, rewordings
from fluency.reward.learning import repairs as r
from fluency.reward.learning.mender import MARGIN, NEAR_TIE, Draft, Mender
from fluency.reward.learning.moves import Edits
from fluency.reward.learning.policy import BATCH, LinearPolicy, Surroundings, Tried
from fluency.reward.learning.spacing import Spacing
from fluency.reward.learning.typed import opens_question
from fluency.reward.reward import ParaphraseReward
from fluency.text.questions import sentences

_ASKING = (f.ask_how, f.ask_what, f.ask_why, f.ask_whether, f.front_wh_word, f.move_label)
_ORDERING = (f.invert, f.add_auxiliary, f.add_subject, f.support_verb)
REPAIRS: dict[str, tuple[Callable[[Sentence, range], Edits], ...]] = {
    "agreement": (f.invert, r.inflect_word, r.change_word, r.change_article),
    "verb_form": (f.invert, r.inflect_word, f.change_auxiliary, r.drop_word, f.add_subject),
    "missing_auxiliary": _ORDERING,
    "uninverted_auxiliary": (*_ORDERING, f.ask_whether),
    "article": (r.add_article, r.change_article),
    "wh_word": (f.invert, r.change_wh_word, r.change_word),
    "leftover_answer": (r.drop_span,),
    "repetition": (r.drop_repeat, r.drop_word),
    "word_order": (r.move_words, *_ORDERING, f.front_wh_word),
    "spelling": (r.respell, r.change_word),
    "missing_word": (r.add_word, r.add_article, *_ORDERING),
    "extra_word": (r.drop_word, r.drop_repeat, f.change_auxiliary, r.drop_comma),
    "wrong_word": (r.change_word, r.inflect_word, r.respell, f.change_auxiliary),
    "run_on": (r.part_questions, d.drop_correction),
    "mechanics": (r.drop_comma, r.respell),
    "disfluency": (d.drop_correction, d.cut_disfluency, d.put_correction, r.drop_repeat, r.drop_comma),
    "awkward": (r.add_article, f.add_subject),
    NOT_A_QUESTION: (*_ASKING, f.add_subject),
}  # fmt: skip
REWORDINGS: tuple[Callable[[Sentence], Edits], ...] = (
    rewordings.change_opening, rewordings.recast, rewordings.passive,
    rewordings.synonym, moves.move_clause, moves.move_preposition, moves.possessive,
)  # fmt: skip

STEPS, TRIES = 4, 6  # few questions have more faults; each try costs a call of the reward
# These have so many forms that one would often fool the scorer, so they need a likely fault.
_WILD, _LIKELY = (r.add_word, r.move_words), 0.5
_WORDY = "recast"  # the reward overpays this move, so it serves only where several are wanted
_FARTHEST = 3  # words between an edit and a fault; any more count as this many
_CHANCES = 4  # grades of a fault's probability


class _Option(NamedTuple):
    move: str
    words: list[str]
    features: list[str]


def _gap(a: int, b: int) -> int:
    return max(-_FARTHEST, min(a - b, _FARTHEST))


def _repairs(draft: Draft, s: Sentence, spacing: Spacing) -> list[_Option]:
    """The moves for each fault, described by their surroundings and by how they lie to it."""
    around, spans = Surroundings(s), spacing.spans
    found: dict[tuple[str, ...], _Option] = {}
    for fault in draft.faults:
        inside = [i for i, (a, b) in enumerate(spans) if a < fault.end and fault.start < b]
        at = range(inside[0], inside[-1] + 1) if inside else range(len(spans) - 1, len(spans))
        chance = int(fault.probability * _CHANCES)
        for move in REPAIRS.get(fault.kind, ()):
            if move in _WILD and fault.probability < _LIKELY:
                continue
            name, seen = move.__name__, set()
            for start, end, new in move(s, at):
                words = s.spliced(start, end, *new)
                key = tuple(words)
                if not words or words == s.words or key in seen or spacing.parts(start, end):
                    continue
                seen.add(key)
                facts = [
                    f"for {fault.kind} {chance}",
                    f"from {fault.kind} {_gap(start, at.start)}",
                    f"to {fault.kind} {_gap(end, at.stop)}",
                ]
                if key not in found:
                    found[key] = _Option(name, words, [])
                    facts += around.facts(start, end, new)
                found[key].features.extend(f"{name}: {fact}" for fact in facts)
    return list(found.values())


def _rewordings(draft: Draft, s: Sentence, spacing: Spacing) -> list[_Option]:
    """The kinds of move not yet made. The parser reads one sentence, so a longer turn gets few."""
    around, found = Surroundings(s), {}
    for move in REWORDINGS if len([*sentences(draft.text)]) == 1 else [rewordings.synonym]:
        if move.__name__.replace("_", " ") in draft.moves:
            continue
        for start, end, new in move(s):
            if (words := s.spliced(start, end, *new)) != s.words and not spacing.parts(start, end):
                features = [f"{move.__name__}: {x}" for x in around.facts(start, end, new)]
                found[tuple(words)] = _Option(move.__name__, words, features)
    return list(found.values())


def _varied(options: list[_Option]) -> list[_Option]:
    """In their order, but that each move's best comes before any move's second best."""
    firsts = {option.move: option for option in reversed(options)}
    return sorted(options, key=lambda option: option is not firsts[option.move])


def _made(draft: Draft, s: Sentence, spacing: Spacing, option: _Option) -> Draft:
    text = spacing.text(option.words)
    asks = opens_question(text) and "?" not in text and (not s.mark or len([*sentences(text)]) == 1)
    return draft.then(option.move.replace("_", " "), text + ("?" if asks else s.mark))


class Directed(LinearPolicy, Mender):
    feature_set = 2
    known_moves = frozenset(m.__name__ for group in (*REPAIRS.values(), REWORDINGS) for m in group)

    def __init__(self, state: Mapping[str, Any], reward: ParaphraseReward) -> None:
        LinearPolicy.__init__(self, state, reward)
        Mender.__init__(self, state, reward)

    def stored(self) -> dict[str, Any]:
        return {**super().stored(), "diagnoser": self._diagnoser.stored()}

    def _explore(self, sources: list[str], rng: Random, noise: float, tried: Tried) -> None:
        for start in range(0, len(sources), BATCH):
            drafts = self._begun(sources[start : start + BATCH])
            self._search([draft for draft in drafts if draft.faults], rng, noise, tried)
            sound = [draft for draft in drafts if not draft.faults and "?" in draft.text]
            picks = list(self._picks(sound, _rewordings, TRIES, rng, noise))
            paid = self._paid([draft for _, _, draft in picks])
            tried += [(o.features, x.reward) for (_, o, _), x in zip(picks, paid, strict=True)]

    def _picks(
        self,
        drafts: list[Draft],
        offer: Callable[[Draft, Sentence, Spacing], list[_Option]],
        most: int,
        rng: Random,
        noise: float,
    ) -> Iterator[tuple[int, _Option, Draft]]:
        """For each draft, the moves that the policy expects most from, and what they make."""
        parsed = sentences_of([draft.text for draft in drafts], self._grammar)
        for i, (draft, s) in enumerate(zip(drafts, parsed, strict=True)):
            options = offer(draft, s, spacing := Spacing(draft.text, s))
            options.sort(key=lambda option: -self._promise(option.features, rng, noise))
            yield from (
                (i, option, _made(draft, s, spacing, option)) for option in _varied(options)[:most]
            )

    def repaired(self, drafts: list[Draft]) -> list[Draft]:
        return self._search(drafts, Random(0), 0, [])

    def _search(self, drafts: list[Draft], rng: Random, noise: float, tried: Tried) -> list[Draft]:
        kept, drafts, active = list(drafts), list(drafts), list(range(len(drafts)))
        for _ in range(STEPS):
            now = [drafts[i] for i in active]
            picks = list(self._picks(now, _repairs, TRIES, rng, noise))
            better: dict[int, Draft] = {}
            for (i, option, _), made in zip(
                picks, self._judged([x[2] for x in picks]), strict=True
            ):
                tried.append((option.features, max(made.merit - now[i].merit, 0)))
                if made.merit > (NEAR_TIE * better[i].merit if i in better else now[i].merit):
                    better[i] = made
            for i, draft in zip(better, self._diagnosed(list(better.values())), strict=True):
                drafts[active[i]] = draft
                if draft.merit > kept[active[i]].merit + MARGIN:
                    kept[active[i]] = draft
            active = [active[i] for i in better if drafts[active[i]].faults]
        return kept

    def reworded(self, drafts: list[Draft], n: int) -> list[list[Draft]]:
        """One move from each draft and, where several are wanted, another kind from each result."""
        found: list[list[Draft]] = [[] for _ in drafts]
        owners, rng = list(range(len(drafts))), Random(0)

        def offer(draft: Draft, s: Sentence, spacing: Spacing) -> list[_Option]:
            return [o for o in _rewordings(draft, s, spacing) if n > 1 or o.move != _WORDY]

        for most in (TRIES + n, 1 + n // TRIES)[: 1 + (n > 1)]:
            picks = list(self._picks(drafts, offer, most, rng, 0))
            owners, drafts = [owners[i] for i, _, _ in picks], [draft for _, _, draft in picks]
            for owner, draft in zip(owners, drafts, strict=True):
                found[owner].append(draft)
        return found
