import bz2
import json

import pandas as pd
import pytest
from support import needs_corpora

import fluency
from fluency.corpora.outputs import Columns, read_outputs

A = ["Why does ice float?", "What is heat, then?", "How do levers work?"]
B = ["Why ice?", "What heat?", "How so?"]
LONG = "item,system,text\n" + "".join(
    f'{i},{name},"{text}"\n' for name, own in (("a", A), ("b", B)) for i, text in enumerate(own)
)


def cells(source, **named):
    data = read_outputs(source, Columns(**named))
    return sorted(
        (data.names[system], item, text)
        for system, item, text in zip(data.systems, data.items.tolist(), data.texts, strict=True)
    )


@pytest.mark.filterwarnings("ignore:.*left out as a title")
def test_every_layout_gives_the_same_outputs(file, tmp_path):
    expected = cells(file("long.csv", LONG))
    assert expected[:2] == [("a", 0, A[0]), ("a", 1, A[1])]
    (tmp_path / "runs").mkdir()
    a, b = file("runs/a.txt", "\n".join(A) + "\n\n"), file("runs/b.txt", "\r\n".join(B))
    wide = "Results\n\nID;a;b\n" + "".join(f"q{i};{A[i]};{B[i]}\n" for i in range(3))
    shuffled = "".join(json.dumps({"id": i, "prediction": B[i]}) + "\n" for i in (2, 0, 1))
    listed = "id,question\n" + "".join(f'{i},"{A[i]}"\n' for i in range(3))
    for source in (
        file("wide.csv", wide),
        file("other.csv", LONG.replace("item,system,text", "Example ID,Model,Output")),
        [a, b],
        tmp_path / "runs",
        {"a": a, "b": file("spaced.txt", "\n\n".join(B))},
        [file("a.csv", listed), file("b.jsonl", shuffled)],
        {"a": A, "b": B},
        pd.DataFrame({"a": A, "b": B}),
    ):
        assert cells(source) == expected


def test_files_of_one_name_go_by_their_folders(file, tmp_path):
    for name in "ab":
        (tmp_path / name).mkdir()
    paths = [file("a/out.txt", "\n".join(A)), file("b/out.txt", "\n".join(B))]
    assert read_outputs(paths, Columns()).names == ["a", "b"]


def test_a_packed_file_is_named_like_a_plain_one(file, tmp_path):
    (tmp_path / "b.txt.bz2").write_bytes(bz2.compress("\n".join(B).encode()))
    paths = [file("a.txt", "\n".join(A)), tmp_path / "b.txt.bz2"]
    assert read_outputs(paths, Columns()).names == ["a", "b"]


def test_a_blank_line_that_keeps_files_in_step_is_an_empty_output(file):
    paths = [file("a.txt", "\n".join(A)), file("b.txt", f"{B[0]}\n\n{B[2]}\n")]
    assert cells(paths)[3:] == [("b", 0, B[0]), ("b", 1, ""), ("b", 2, B[2])]


def test_files_out_of_step_are_not_paired_by_line(cli, file):
    paths = file("a.txt", "\n".join(A)), file("b.txt", "\n".join(B[:2]))
    assert "has 3 outputs but" in cli("systems", *paths, "-s", "length", fails=True)
    assert "not paired" in cli("systems", *paths, "-s", "length", "--unpaired")


def test_what_the_systems_were_given_is_no_system():
    table = {"passage": ["P", "P", "Q"], "answer": list("xyz"), "seed": [1, 2, 3], "a": A, "b": B}
    with pytest.warns(fluency.FluencyWarning, match="not taken for systems: answer, seed"):
        data = read_outputs(table, Columns())
    assert (data.names, data.unit) == (["a", "b"], "document")
    assert (data.items.tolist(), data.clusters.tolist()) == ([0, 1, 2] * 2, [0, 0, 1] * 2)


def test_a_list_of_samples_gives_an_output_each():
    rows = [{"item": 1, "system": "a", "text": A}, {"item": 1, "system": "b", "text": B}]
    assert cells(rows) == sorted([*(("a", 0, x) for x in A), *(("b", 0, x) for x in B)])


def test_a_system_is_one_however_it_is_typed():
    rows = [{"system": name, "text": "Why?"} for name in ("Café", "cafe\u0301", "ＣＡＦÉ.")]
    assert read_outputs(rows, Columns()).names == ["Café"]


def test_ids_may_start_again_in_each_document():
    rows = [
        {"document": d, "item": i, "system": s, "text": "Why?"}
        for s in "ab"
        for d in "xy"
        for i in (1, 2)
    ]
    data = read_outputs(rows, Columns())
    assert (data.items.tolist(), data.clusters.tolist()) == ([0, 1, 2, 3] * 2, [0, 0, 1, 1] * 2)


def test_a_row_per_judgement_gives_each_output_once():
    rows = [
        {"item": 1, "system": system, "text": "Why?", "rater": rater, "rating": rating}
        for system, rater, rating in [("a", "x", 1), ("a", "y", 4), ("b", "x", 5), ("b", "y", "")]
    ]
    assert read_outputs(rows, Columns()).ratings.tolist() == [2.5, 5]


@pytest.mark.parametrize(
    ("content", "flags", "message"),
    [
        ("item,algo,text\n1,a,Why?\n", [], "--system-column"),
        ("item,system,text\n1,,Why?\n", [], "line 2: 'system' is empty"),
        ("item,system,text\n,a,Why?\n", [], "line 2: 'item' is empty"),
        ("item,system,text,output\n1,a,Why?,How?\n", [], "choose one with --column"),
        ("item,a,a\n1,Why?,How?\n", [], "two columns named 'a'"),
        (LONG, ["--system", "c"], "unknown system 'c'"),
        ("item,system,text\n" + "".join(f"1,s{i},Why?\n" for i in range(101)), [], "at most 100"),
    ],
)
def test_a_mistake_is_named(cli, file, content, flags, message):
    assert message in cli("systems", file("o.csv", content), "-s", "length", *flags, fails=True)


@needs_corpora
@pytest.mark.parametrize(
    ("name", "systems", "outputs", "clusters"),
    [("quiz-design", 7, 7 * 452, 7), ("qg-stec-plus", 5, 1032, 89), ("mrbench", 9, 2476, None)],
)
def test_corpora_keep_their_systems(cli, name, systems, outputs, clusters):
    data = read_outputs(name, Columns())
    assert (len(data.names), len(data.texts)) == (systems, outputs)
    assert clusters in (None, data.clusters.max() + 1)
    assert "system" in cli("score", name, "-s", "length").partition("\n")[0].split("\t")
