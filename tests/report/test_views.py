import json
import shutil

import pytest
from support import needs

import fluency
import fluency.ranking
from fluency.corpora.judgements import read_pairs

TRAP = "<script>document.title='x'</script> $a_b$ | \\input{x} 50% \x1b[31m [red]"


@pytest.fixture(scope="module")
def result():
    rows = [{"better": a, "worse": b, "kind": TRAP} for a, b in read_pairs("starter").texts[:30]]
    return fluency.compare(rows, {TRAP: "llr", "ngram": "ngram"})


def test_users_text_stays_text(result):
    views = {
        name: fluency.render(result, name) for name in ("text", "json", "markdown", "latex", "html")
    }
    assert not any("\x1b" in view for view in views.values())
    assert TRAP in json.loads(views["json"])["signatures"]
    assert "[red]" in views["text"] and "<script" not in views["html"]
    assert r"\<script\>" in views["markdown"] and r"\$a\_b\$ \|" in views["markdown"]
    assert r"\input" not in views["latex"] and r"50\%" in views["latex"]


@needs("playwright", "dev")
@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium on PATH")
def test_the_page_in_a_browser(result, file):
    from playwright.sync_api import sync_playwright

    address, requests = file("r.html", fluency.render(result, "html")).as_uri(), []
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=quiet)
        page = browser.new_page(viewport={"width": 400, "height": 800})
        page.on("request", lambda request: requests.append(request.url))
        page.goto(address)
        assert page.title().startswith("Fluency measures")
        assert page.evaluate("[...document.images].map(i => i.naturalWidth > 0)") == [True] * 3
        assert page.evaluate("document.documentElement.scrollWidth") <= 400
        assert result.signatures["ngram"] in page.inner_text("main")
        assert "<script>" in page.inner_text("main")
        browser.close()
    assert [url for url in requests if not url.startswith("data:")] == [address]


def test_a_result_travels(result):
    assert repr(result).startswith("<Comparison: ") and len(repr(result)) < 400
    frame = result.to_frame().set_index("measure")
    found = result.overall.agreement["ngram"]
    assert list(frame.index) == [TRAP, "ngram"]
    assert tuple(frame.loc["ngram", ["agrees", "low", "high"]]) == (found.rate, *found.interval)
    shown = result._repr_html_()
    assert "<table" in shown and "<body" not in shown and "<script" not in shown


def test_a_part_of_a_result_is_one_row(result):
    part = result.overall.agreement["ngram"]
    assert part._repr_html_() is None and part.to_frame()["wins"].tolist() == [part.wins]


def test_breakdowns_are_folded_away(cli):
    command = ["compare", "starter", "-s", "llr", "-s", "ngram", "-s", "length"]
    short, full = cli(*command), cli(*command, "--full")
    assert len(short.splitlines()) < 45 and "--full" in short
    assert "effect size" in full and "effect size" not in short
    assert "<details><summary>Every test" in cli(*command, "--html", "-")


def small_ranker():
    return fluency.Ranker(features="length,wh")


@pytest.mark.parametrize(
    "make",
    [
        lambda: fluency.grid("starter", ["llr", "ngram"], ["starter", ["Why not?", "How so?"]]),
        lambda: fluency.ranking.evaluate("starter", small_ranker(), folds=2, ablation=False),
        lambda: fluency.ranking.agreement("starter"),
        lambda: fluency.ranking.rater_models("starter", small_ranker(), folds=2),
        lambda: fluency.audit(
            [("Why does ice float?", "Why ice floats?")],
            {"shorter": lambda _, x: [-len(t) for t in x]},
        ),
    ],
    ids=["grid", "ranking", "agreement", "raters", "audit"],
)
def test_other_results_travel_too(make):
    result = make()
    frame = result.to_frame()
    assert len(repr(result)) < 400 and "<table" in result._repr_html_()
    assert len(frame) and len(frame.select_dtypes("number").columns)
    assert r"\bottomrule" in fluency.render(result, "latex-table")
