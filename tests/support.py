"""What optional tests need, and the reason printed when it is absent."""

import os
from importlib.util import find_spec
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
DATA = Path(os.environ.get("FLUENCY_DATA") or ROOT.parent / "shared" / "data")
BLLIP = Path(os.environ.get("FLUENCY_BLLIP") or ROOT.parent / "shared/models/bllip_wsj_no_aux")


def needs(module, extra):
    return pytest.mark.skipif(find_spec(module) is None, reason=f"needs the [{extra}] extra")


needs_corpora = pytest.mark.skipif(
    not (DATA / "questionbank").is_dir(), reason="needs the public corpora: set FLUENCY_DATA"
)
needs_bllip_model = pytest.mark.skipif(
    not BLLIP.is_dir(), reason="needs Charniak's model: set FLUENCY_BLLIP"
)
needs_kenlm = needs("kenlm", "kenlm")
needs_bllip = [needs("bllipparser", "bllip"), needs_bllip_model]
needs_benepar = needs("benepar", "benepar")
needs_neural = needs("transformers", "neural")
