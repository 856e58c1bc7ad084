import json

import numpy as np
import pytest
from scipy import stats
from support import BLLIP, needs_bllip, needs_corpora

import fluency
from fluency.corpora.judgements import read_pairs
from fluency.corpora.texts import read_corpus

WILSON = {"LF": (3, 34, 1, 0), "MF": (19, 11, 12, 67)}


def fired(result):
    return {check.name for check in result.checks if check.fired}


@pytest.mark.parametrize("texts", [True, False])
def test_wilsons_counts(cli, file, texts):
    cells = [(1, 1), (1, 0), (0, 1), (0, 0)]
    rows = [
        (kind, *cell)
        for kind, counts in WILSON.items()
        for cell, n in zip(cells, counts, strict=True)
        for _ in range(n)
    ]
    lines = ["better,worse," * texts + "kind,bigram_better,bigram_worse,Better Parser,Worse Parser"]
    lines += [
        f"a {i // 2},b {i}," * texts + f"{kind},{a},0.5,{b},0"
        for i, (kind, a, b) in enumerate(rows)
    ]
    found = json.loads(cli("compare", file("p.csv", "\n".join(lines)), "--json"))
    subsets = [found["overall"], found["kinds"]["MF"], found["kinds"]["LF"]]
    assert [round(s["cochran_q"]["statistic"], 2) for s in subsets] == [17.66, 0.04, 31.11]
    parser = found["overall"]["agreement"]["Parser"]
    assert (parser["wins"], parser["ties"], parser["rate"]) == (35, 112, 35 / 147)
    assert found["clusters"] == (74 if texts else 147)
    assert (found["overall"]["clustered_q"] is not None) == texts


def test_the_papers_layout_keeps_unpaired_sentences(file):
    table = "S;MF;LF\nWhy does it fall?;;Why it fall?\nWhat is it that it is?;What is it?;What it?\nHow big is the force?;;\nWhere is the ball going now?;;\n"
    result = fluency.compare(file("p.csv", table), ["length", "ngram"])
    assert {kind: part.n for kind, part in result.kinds.items()} == {"LF": 2, "MF": 1}
    assert result.kinds["MF"].agreement["length"].losses == 1 and result.clusters == 2
    counts = {c.texts: c.spearman.n for c in result.correlations}
    assert counts == {"all": 7, "originals": 4, "what": 3}


def test_correlations_are_one_sided_with_the_papers_effect_size():
    result = fluency.compare("starter", ["llr", "length"])
    texts = list(dict.fromkeys(t for pair in read_pairs("starter").texts for t in pair))
    expected = stats.spearmanr(
        fluency.score(texts, "llr"), fluency.score(texts, "length"), alternative="greater"
    )
    found = result.correlations[0]
    assert (found.spearman.statistic, found.spearman.pvalue) == pytest.approx(tuple(expected))
    assert found.effect_size == pytest.approx(2 * expected[0] / np.sqrt(1 - expected[0] ** 2))


@pytest.mark.filterwarnings("ignore::fluency.FluencyWarning")
def test_wilsons_confounds_fire_and_a_clean_set_is_quiet():
    result = fluency.compare(fluency.make_pairs("starter", ["lf"]), ["llr:corpus=starter", "pcfg"])
    assert fired(result) >= {"length", "training overlap"}
    overlap = result.checks[-1].figures["llr:corpus=starter"]
    assert overlap["leave_one_out"] < overlap["as_trained"] - 0.1
    clean = fluency.make_pairs("starter", equal_length=True)
    assert fired(fluency.compare(clean, ["llr", "pcfg", "length"])) == set()


@needs_corpora
@pytest.mark.parametrize(("name", "check"), [("disfl-qa", "length"), ("mqr", "surface")])
def test_known_confounds_of_public_corpora(name, check):
    assert check in fired(fluency.compare(name, ["ngram"]))


@needs_corpora
@pytest.mark.parametrize(
    ("name", "n"),
    [("jfleg", 2284), ("quiz-design", 711), ("qg-stec-plus", 1232), ("blimp/wh_island", 1000)],
)
def test_corpora_by_name(cli, name, n):
    assert (
        json.loads(cli("compare", name, "-s", "llr", "-s", "ngram", "--json"))["overall"]["n"] == n
    )


class TestWithCharniaksParser:
    pytestmark = [*needs_bllip, needs_corpora]

    @pytest.mark.filterwarnings("ignore::fluency.FluencyWarning")
    def test_the_study_replicates(self):
        pairs = fluency.make_pairs([q for q in read_corpus("openstax") if len(q) < 50][:40], ["lf"])
        result = fluency.compare(pairs, {"llr": "llr", "bllip": f"bllip:model={BLLIP}"})
        assert (
            result.overall.agreement["llr"].rate
            > 0.8
            > 0.3
            > result.overall.agreement["bllip"].rate
        )
        assert fired(result) >= {"length", "training overlap"}


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("better,worse\nWhy?,\n", "line 2 has half a pair"),
        ("better,other\nWhy?,How?\n", "no column 'worse'"),
        ("better,worse\nWhy?,How?\n", "name 1 to 30 measures"),
        ("better,worse,x_better,x_worse\nWhy?,How?,1,\n", "line 2 lacks a score"),
    ],
)
def test_mistakes_are_named(cli, file, table, message):
    assert message in cli("compare", file("p.csv", table), fails=True)


def test_evaluate_gives_the_ceiling_and_tests_between_measures():
    rng = np.random.default_rng(0)
    truth = rng.normal(size=80)
    noisy = {
        name: truth + rng.normal(0, sd, 80)
        for name, sd in (("rating_A", 0.3), ("rating_B", 0.3), ("good", 0.3), ("poor", 5))
    }
    result = fluency.evaluate(
        {"text": read_corpus("starter")[:80], **noisy}, scores=["good", "poor"], combine=True
    )
    mean = (noisy["rating_A"] + noisy["rating_B"]) / 2
    assert result.measures["good"].spearman.statistic == pytest.approx(
        stats.spearmanr(noisy["good"], mean)[0]
    )
    assert result.raters["rating_A"].statistic == pytest.approx(
        stats.spearmanr(noisy["rating_A"], noisy["rating_B"])[0]
    )
    assert result.differences[0].adjusted_pvalue < 0.01
    assert result.measures["combined (cross-validated)"].spearman.statistic > 0.8


def test_combining_noise_gains_nothing_out_of_fold():
    rng = np.random.default_rng(0)
    table = {f"m{i}_{side}": rng.normal(size=60) for i in range(25) for side in ("better", "worse")}
    assert (
        fluency.compare(table, combine=True).overall.agreement["combined (cross-validated)"].rate
        < 0.65
    )


def test_a_combined_scorer_is_trained_and_saved(cli, tmp_path):
    out = cli(
        "train",
        "combined",
        "-s",
        "pcfg",
        "-s",
        "length",
        "--pairs",
        "starter",
        "-o",
        tmp_path / "m",
    )
    figures = fluency.load(tmp_path / "m").cross_validation
    assert "cross-validated" in out and figures["combined"] > max(
        figures["pcfg"], figures["length"]
    )


@pytest.mark.filterwarnings("ignore::fluency.FluencyWarning")
def test_the_grid_finds_the_corpus_effect():
    questions = read_corpus("starter")
    backwards = [" ".join(reversed(q.split())) for q in questions[100:]]
    pairs = fluency.make_pairs(questions[:100], ["word_order"])
    result = fluency.grid(
        pairs, ["ngram", "ngram:order=2"], {"real": questions[100:], "backwards": backwards}
    )
    assert (
        result.shares["corpus"] > 0.9
        and result.tests["corpus"].pvalue < 0.01 < result.tests["model"].pvalue
    )
    assert "<img" in fluency.render(result, "html")


def test_an_infinite_rating_is_named(cli, file):
    table = file("r.csv", "text,rater1,rater2\nWhy?,1,2\nHow so?,inf,3\n")
    assert "line 3: 'rater1' is infinite" in cli("evaluate", table, "-s", "length", fails=True)


def test_a_tie_is_not_called_a_lead():
    wins = {"a": [1] * 30 + [0] * 10, "b": [0] * 10 + [1] * 30, "c": [0] * 40}
    table = {f"{name}_better": x for name, x in wins.items()}
    table |= {f"{name}_worse": [0.5] * 40 for name in wins}
    tie = "a and b tie: each agrees on 75.0% of 40 pairs."
    assert fluency.compare(table, scores=["a", "b"]).verdict == tie
    assert fluency.compare(table).verdict.startswith(f"{tie} Each beats the rest")


class Patchy(fluency.Scorer):
    name = "patchy"

    def _score(self, texts):
        return np.array([np.nan if text.startswith("Why") else len(text) for text in texts])


def test_rows_without_a_score_are_counted_and_left_out():
    pairs = read_pairs("starter").texts
    whole = [pair for pair in pairs if not any(text.startswith("Why") for text in pair)]
    result = fluency.compare(pairs, [Patchy(), "llr"], combine=True)
    assert (result.overall.n, result.missing) == (len(whole), len(pairs) - len(whole))
    expected = fluency.compare(whole, "llr").overall.agreement["llr"]
    assert result.overall.agreement["llr"].wins == expected.wins
    assert f"gave no score: {result.missing} rows" in fluency.render(result)

    texts = read_corpus("starter")
    rated = fluency.evaluate({"text": texts, "rating": list(map(len, texts))}, [Patchy(), "llr"])
    assert rated.missing == sum(text.startswith("Why") for text in texts) > 0
    assert rated.measures["patchy"].spearman.statistic == pytest.approx(1)
    with pytest.raises(fluency.FluencyError, match="no row has a score"):
        fluency.compare([("Why so?", "Why is so?")], Patchy())


@pytest.mark.parametrize("command", ["compare", "evaluate", "study report"])
def test_documents_that_the_tests_would_part_are_named(cli, file, command):
    rows = [
        f"d{i % 3},g{i},Why {i} so?,Why {i}?,Why{' so' * i}?,{i % 5},{i % 4}" for i in range(12)
    ]
    path = file("in.csv", "\n".join(["document,group,better,worse,text,rater1,rater2", *rows]))
    args = [*command.split(), path, *["-s", "length"] * (" " not in command)]
    cli(*args)
    assert "3 documents" in cli.err and "--group document" in cli.err
    cli(*args, "--group", "document")
    assert not cli.err
