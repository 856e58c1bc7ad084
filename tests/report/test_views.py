import json
import shutil

import pytest
from support import needs

import fluency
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
        assert page.evaluate("[...document.images].map(i => i.naturalWidth > 0)") == [True, True]
        assert page.evaluate("document.documentElement.scrollWidth") <= 400
        assert result.signatures["ngram"] in page.inner_text("main")
        assert "<script>" in page.inner_text("main")
        browser.close()
    assert [url for url in requests if not url.startswith("data:")] == [address]
