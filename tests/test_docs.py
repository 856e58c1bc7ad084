"""The manual's examples run, a page at a time, in an empty folder.

A block after the comment <!-- needs: a, b --> runs only where those are installed, and
one after <!-- not run --> is a sketch.
"""

import os
import re
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest
from support import BLLIP, DATA, ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"(?:<!-- ([^\n]*) -->\n)?```(sh|python)\n(.*?)```", re.S)


def examples(page):
    return [block for block in BLOCK.findall(page.read_text()) if block[0] != "not run"]


def present(need):
    folder = {"corpora": DATA / "questionbank", "bllip model": BLLIP}.get(need)
    return folder.is_dir() if folder else find_spec(need) is not None


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=lambda p: p.name)
def test_examples_run(page, tmp_path):
    code, missing = {"sh": "set -eo pipefail\n", "python": ""}, set()
    for note, language, text in examples(page):
        lacking = {n for n in note.removeprefix("needs: ").split(", ") if n and not present(n)}
        missing |= lacking
        code[language] += text * (not lacking)
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    settings = {
        **os.environ,
        "PATH": path,
        "FLUENCY_BLLIP": str(BLLIP),
        "HF_HUB_DISABLE_TELEMETRY": "1",
    }
    for command in (["bash", "-c", code["sh"]], [sys.executable, "-c", code["python"]]):
        done = subprocess.run(command, cwd=tmp_path, env=settings, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr[-3000:]
    if missing:
        pytest.skip(f"some examples need {', '.join(sorted(missing))}; the rest ran")


@pytest.mark.parametrize("page", PAGES, ids=lambda p: p.name)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text())
    assert [link for link in links if not (page.parent / link).exists()] == []
