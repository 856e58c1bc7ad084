import pytest
from hypothesis import given
from hypothesis import strategies as st

from fluency import FluencyWarning, ParaphraseReward

SOURCE = "Why the ball does slow down?"
GOOD = "Why does the ball slow down?"
REWARD = ParaphraseReward("ngram")
(PAID,) = REWARD.score(SOURCE, [GOOD])


def without_a_column(prompt, *completions):
    with pytest.warns(FluencyWarning, match="no column 'source'"):
        return REWARD(prompts=[prompt] * len(completions), completions=completions)


@pytest.mark.parametrize(
    ("completion", "expected"),
    [
        (f"<think>\nThe verb must move.\n</think>\n\n{GOOD}", PAID),
        (f"<think>{'Hmm. ' * 5000}</think>{GOOD}", PAID),
        (f"<think>a</think> <think>b</think> {GOOD}", PAID),
        (f"The prompt opened this block.</think>{GOOD}", PAID),
        (f"<think>{GOOD}", 0),
        (f"{GOOD}<think>Or perhaps", 0),
        (f"<think>{GOOD}</think>", 0),
        (f"<think>a</think> no no no </think>{GOOD}", 0),
    ],
    ids=range(8),
)
def test_reasoning_is_left_out(completion, expected):
    chat = [{"role": "assistant", "content": completion}]
    assert PAID > 0.1
    assert REWARD(completions=[completion, chat], source=[SOURCE] * 2) == [expected] * 2
    assert REWARD.score(SOURCE, [completion])[0] == expected


def test_text_outside_the_block_is_still_judged():
    assert REWARD.score(SOURCE, [f"no no no <think></think> {GOOD}"])[0] < PAID / 2


def test_a_block_that_the_prompt_opens_must_be_closed():
    found = without_a_column(f"Paraphrase: {SOURCE}\n<think>\n", GOOD, f"So.</think>{GOOD}")
    assert found == [0, PAID]


@pytest.mark.parametrize(
    "template",
    [
        "Paraphrase: {}",
        "Please offer a new form of it - {}",
        "Rewrite the following question so that it reads well.\n\n{}",
        "Say this differently. {}",
        "{} Make that better.",
        'Can you rephrase "{}"',
        "Could you fix this question? {}",
        "Give one line.\nQuestion: {}\nBetter version:",
    ],
)
def test_without_a_column_the_instruction_is_never_paid_for(template):
    prompt = template.format(SOURCE)
    echoes = [prompt, template.format(GOOD), template.format(""), SOURCE]
    assert without_a_column(prompt, GOOD, *echoes) == [PAID, 0, 0, 0, 0]


def test_a_bare_question_is_its_own_source():
    source, good = "How I fix the tyre at 10:30?", "How do I fix the tyre at 10:30?"
    assert without_a_column(source, good) == REWARD.score(source, [good]).tolist() != [0]


@pytest.mark.parametrize(
    "prompt",
    [
        f"Paraphrase {SOURCE.lower()}",
        f"Say differently {SOURCE.lower()}",
        f"What is work? {SOURCE}",
        "",
    ],
)
def test_a_prompt_with_no_one_clear_question_earns_nothing(prompt):
    with pytest.warns(FluencyWarning, match="no one clear question"):
        assert REWARD(prompts=[prompt] * 2, completions=[GOOD, f"Paraphrase {GOOD}"]) == [0, 0]


def test_with_a_column_too_the_instruction_is_not_paid_for():
    prompt = f"A ball rises. Paraphrase this question: {SOURCE}"
    completions = [GOOD, prompt, f"Paraphrase: {GOOD}"]
    assert REWARD(prompts=[prompt] * 3, completions=completions, source=[SOURCE] * 3) == [
        PAID,
        0,
        0,
    ]


@pytest.mark.parametrize(
    ("verb", "source"), [("rewrite", "How I rewrite the sum?"), ("fix", "How I mend the sum?")]
)
def test_a_question_may_share_a_word_with_the_instruction(verb, source):
    good = f"How do I {verb} the sum?"
    found = REWARD(prompts=[f"{verb} this: {source}"], completions=[good], source=[source])
    assert found == REWARD.score(source, [good]).tolist() != [0]


PIECES = st.lists(st.sampled_from(["<think>", "</think>", GOOD, "Reword", ":", '"', "\n", "?"]))


@given(PIECES.map("".join), PIECES.map("".join))
def test_any_prompt_and_completion_get_a_number_in_range(prompt, completion):
    assert 0 <= without_a_column(prompt, completion)[0] <= 1
