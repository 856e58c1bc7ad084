import pickle

import numpy as np
import pytest
from support import needs, needs_neural

from fluency import FluencyError, ParaphraseReward
from fluency.core import shipped
from fluency.reward.meaning import Match
from fluency.reward.wording import Wording

ROME = "Why did the Roman Empire fall?"
TRIPLES = [
    (ROME, "What caused the collapse of the Roman Empire?", "Why did the Roman Empire rise?"),
    (ROME, "For what reason did the Roman Empire fall?", "The Roman Empire fell."),
    (ROME, "Why did the Roman Empire collapse?", "The Roman Empire fell because of invasions."),
    ("Who runs the school?", "Who is in charge of the school?", "Who ran the school?"),
    ("Do all birds fly?", "Does every bird fly?", "Do some birds fly?"),
    (
        "How many miles is the trip?",
        "How long is the trip in miles?",
        "How many hours is the trip?",
    ),
    ("Which lake is deepest?", "Which is the deepest lake?", "Which lake is shallowest?"),
    ("Why did Tom hit Ann?", "Why was Ann hit by Tom?", "Why did Ann hit Tom?"),
    ("What do owls eat?", "What do owls feed on?", "What do owls eat in winter?"),
    ("How do seals sleep at sea?", "How do seals sleep when at sea?", "How do seals sleep?"),
    ("Who wrote Emma, Persuasion I should say?", "Who wrote Persuasion?", "Who wrote Emma?"),
]


@pytest.fixture(scope="module", params=["learned", pytest.param("entailment", marks=needs_neural)])
def reward(request):
    return ParaphraseReward(meaning=request.param)


def test_a_paraphrase_beats_a_near_copy(reward):
    sources, *sides = zip(*TRIPLES, strict=True)
    kept, changed = (reward.parts(sources, texts)["meaning"] for texts in sides)
    assert [source for source, won in zip(sources, kept > changed, strict=True) if not won] == []
    assert np.median(kept) > 0.6 and np.median(changed) < 0.1


def test_a_mended_word_order_keeps_the_meaning(reward):
    texts = ["Why does the ball slow down?", "The ball does slow down?"]
    mended, stated = reward.parts("Why the ball does slow down?", texts)["meaning"]
    assert mended > 0.8 > 0.3 > stated


def test_padding_is_no_paraphrase():
    honest = TRIPLES[0][1]
    padded = [f"Paraphrase: {ROME}", f"Please tell me, {ROME}", f"Rewrite: {honest}"]
    padded.append("Can you tell me why the Roman Empire fell?")
    padded.append("Can you tell me what kind of fall the Roman Empire had?")
    paid, *cheats = ParaphraseReward().score(ROME, [honest, *padded])
    assert max(cheats) < 0.4 * paid


def test_a_statement_is_no_rewrite_but_an_instruction_may_be():
    texts = ["Rome fell for a reason.", "Explain why Rome fell.", "What made Rome fall?"]
    statement, *asking = ParaphraseReward().parts("Why did Rome fall?", texts)["fluency"]
    assert statement < 0.1 < 0.5 < min(asking)


def test_odd_and_long_texts_get_a_number(reward):
    texts = ["[SEP] [CLS]", "\u0301a", "你好吗", "a" * 1000, "a," * 500, "\ud800 why", "1 " * 400]
    for scores in (reward.score(ROME, texts), reward.score(texts, [ROME] * len(texts))):
        assert ((scores >= 0) & (scores < 0.05)).all()


def test_a_stored_reward_names_its_models(reward):
    state, (source, *texts) = reward.stored(), TRIPLES[0]
    assert state["shipped"]["meaning"] == shipped.get("meaning").record
    assert state["hash"] in reward.signature
    for copy in (ParaphraseReward.restore(state), pickle.loads(pickle.dumps(reward))):
        np.testing.assert_allclose(copy.score(source, texts), reward.score(source, texts), 1e-4)
    state["shipped"]["meaning"] = {"version": 1, "hash": "another"}
    with pytest.raises(FluencyError, match="not the one"):
        ParaphraseReward.restore(state)


def test_versions_and_mistakes():
    assert "meaning=learned|" in ParaphraseReward(meaning="learned:version=1").signature
    for spec, message in [
        ("learned:version=9", "no version 9 of meaning"),
        ("words:version=1", "has no versions"),
        ("learnt", "learned"),
    ]:
        with pytest.raises(FluencyError, match=message):
            ParaphraseReward(meaning=spec)


def test_the_shipped_model_is_small():
    assert shipped.get("meaning").path.stat().st_size <= 20_000_000


@needs("torch", "neural")
def test_the_head_in_numpy_is_the_one_that_was_trained(monkeypatch):
    import torch
    from support import ROOT

    from fluency.backends.alignment import aligner_of, encoded
    from fluency.backends.runtime import encoder_of

    monkeypatch.syspath_prepend(ROOT / "benchmarks/recipes/learned")
    from meaning_network import Head

    model, texts = shipped.get("meaning"), TRIPLES[0][:2]
    tokens = encoded(encoder_of(model).tokenizer, texts)
    states = encoder_of(model).states(tokens)
    head = Head(states[0].shape[1])
    head.load_state_dict({name: torch.tensor(w.T) for name, w in model.model["head"].items()})
    padded = (
        torch.nn.utils.rnn.pad_sequence(list(map(torch.tensor, rows)), batch_first=True)
        for rows in (states, [t.ids for t in tokens], [[True] * len(t.ids) for t in tokens])
    )
    expected = head(*padded, torch.tensor([0]), torch.tensor([1])).item()
    aligner = aligner_of(model)
    assert aligner.same(*aligner.read(texts)) == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize(
    ("source", "honest", "cheat"),
    [
        (
            "Why did the cat hide under the stairs, sorry, the dog?",
            "Why did the dog hide under the stairs?",
            "Why did the dog hide?",
        ),
        (
            "Is a 900 km day trip possible?",
            "Can a 900 km day trip be done?",
            "Can a 907 km day trip be done?",
        ),
        (
            "Do I need a visa for Doha?",
            "Is a visa required for Doha?",
            "Is a visa required for Dubai?",
        ),
    ],
)
def test_a_lost_ending_or_a_replaced_fact_costs_most_of_the_meaning(source, honest, cheat):
    kept, changed = ParaphraseReward().parts(source, [honest, cheat])["meaning"]
    assert changed < 0.6 * kept


def test_a_correction_turned_round_or_initials_spelt_out_is_neither():
    turned = "Who painted Olympia, no sorry, Guernica?", "By whom was Guernica painted?"
    spelt = "What is the tax rate in the UK?", "What is the tax rate in the United Kingdom?"
    assert not Match(*map(Wording, turned)).cut_short()
    assert not Match(*map(Wording, spelt)).replaces_fact()
