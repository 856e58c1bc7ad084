"""All that an earlier release offered is still offered, and the API reference has no gaps."""

import inspect
import json

import manual
import pytest
from interface import interface, public_objects
from support import ROOT

RECORDS = ROOT / "tests" / "data" / "interface"
RELEASES = sorted(RECORDS.glob("*.json"))
EXAMPLES = sorted(RECORDS.glob("*/*.md"))  # each release's own, page by page


@pytest.mark.parametrize("record", RELEASES, ids=lambda path: path.stem)
def test_every_command_flag_and_public_name_still_exists(record):
    then, now = json.loads(record.read_text()), interface()
    assert [name for name in then if name not in now] == []
    lost = [(name, part) for name in then for part in then[name].split() if part not in now[name]]
    assert lost == []


@pytest.mark.parametrize("page", EXAMPLES, ids=lambda path: f"{path.parent.name}-{path.stem}")
def test_every_example_in_a_released_manual_still_runs(page, tmp_path):
    text = page.read_text(encoding="utf-8")
    ran = manual.run(text, tmp_path)  # it raises if a command or a line of Python fails
    if missing := manual.lacking(text):
        pytest.skip(f"some examples need {', '.join(missing)}; the rest ran")
    assert len(ran) == text.count("```") // 2


def documented(thing):
    if not inspect.isclass(thing):
        return bool(inspect.getdoc(thing))
    # A dataclass without a docstring is given its signature as one.
    return bool(thing.__doc__) and not thing.__doc__.startswith(f"{thing.__name__}(")


def test_every_public_class_function_and_method_has_a_docstring():
    assert [name for name, thing in public_objects() if not documented(thing)] == []
