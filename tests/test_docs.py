"""The manual's examples run, and print what it shows. `manual.py` gives the rules."""

import re

import manual
import pytest
from support import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def read(page):
    return page.read_text(encoding="utf-8")


WITH_EXAMPLES = [p for p in PAGES if any(not e.sketch for e in manual.examples(read(p)))]


@pytest.mark.parametrize("page", WITH_EXAMPLES, ids=lambda p: p.name)
def test_examples_run_and_print_what_is_shown(page, tmp_path):
    text = read(page)
    remedy = f"if the new output is right, run: python tests/manual.py {page.relative_to(ROOT)}"
    assert manual.rewritten(text, tmp_path) == text, remedy
    if missing := manual.lacking(text):
        pytest.skip(f"some examples need {', '.join(missing)}; the rest ran")


@pytest.mark.parametrize("page", PAGES, ids=lambda p: p.name)
def test_no_output_is_shown_for_a_sketch(page):
    assert [e.code for e in manual.examples(read(page)) if e.sketch and e.shown is not None] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda p: p.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```", "", read(page), flags=re.S)
    for link, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)", prose):
        target = page.parent / link if link else page
        assert target.exists(), link
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", read(target).lower())
            assert anchor in [re.sub(r"[^\w -]", "", x).replace(" ", "-") for x in headings]


@pytest.mark.parametrize(
    ("shown", "printed", "same"),
    [
        ("rate 0.651", "rate   0.652", True),
        ("rate 0.651", "rate 0.678", False),
        ("p 0.011", "p 0.014", False),
        ("[0.65123456]", "[0.65123999]", True),
        ("0.5", "0.59", False),
        ("−0.000", "0.000", True),
        ("−0.25", "0.25", False),
        ("p = 2e-10", "p = 2e-08", False),
        ("1500 pairs", "1501 pairs", False),
        ("version=0.1.0", "version=0.2.0", False),
        ("llr 0.5", "lm 0.5", False),
        ("a", "a\nb", False),
        ("a\nb", "a", False),
        ("a\n...\nd", "a\nb\nc\nd", True),
        ("...\nb\nc\n...", "b\nx\nb\nc", True),
        ("...\nc\n...\nb", "a\nb\nc", False),
        ("x\n...", "a\nb", False),
    ],
)
def test_what_counts_as_the_same_output(shown, printed, same):
    assert manual.matches(shown.splitlines(), printed.splitlines()) is same


def test_a_rewrite_mends_stale_output_and_keeps_its_cuts(tmp_path):
    page = (
        "```python\nx = 0.25\nprint(x)\n```\n\n```text\n{}```\n\n"
        "```sh\nprintf '%s\\n' top a 'rate 0.9' b c; echo saved >&2\n```\n\n```text\n{}```\n\n"
        "```python\nprint(2 * x)\n```\n\nProse, then a sample.\n\n```text\nnot output\n```\n"
    )
    stale = page.format("", "title\n...\nrate 0.1\n...\nsaved\n")
    fresh = page.format("0.25\n", "top\n...\nrate 0.9\n...\nsaved\n")
    assert manual.rewritten(stale, tmp_path) == fresh
    assert manual.rewritten(fresh, tmp_path) == fresh


@pytest.mark.parametrize("block", ["```sh\nfalse | cat\n```\n", "```python\n1 / 0\n```\n"])
def test_an_example_that_fails_is_an_error(block, tmp_path):
    with pytest.raises(manual.ExampleFailed):
        manual.run(block, tmp_path)
