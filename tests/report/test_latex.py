import shutil
import subprocess

import numpy as np
import pytest

import fluency

NAMES = ["ρ ≥ 0.5", "模型甲", "[x] 50% a_b & é \\input{x} --y", "Ж🙂ą\n\\stop"]
PAPER = r"""\documentclass[twocolumn]{article}
\usepackage{booktabs}%s
\begin{document}
%s
\end{document}
"""
needs_latex = pytest.mark.skipif(
    not (shutil.which("pdflatex") and shutil.which("pdftotext")),
    reason="needs pdflatex and pdftotext on PATH",
)


@pytest.fixture(scope="module")
def result():
    rng = np.random.default_rng(0)
    truth = rng.normal(size=60)
    noise = dict(zip(NAMES, (0.1, 0.12, 3, 9), strict=True))
    table = {name: truth + rng.normal(0, sd, 60) for name, sd in noise.items()}
    return fluency.evaluate({"rating": truth, **table}, scores=NAMES)


def compiled(folder, source):
    (folder / "t.tex").write_text(source, encoding="utf-8")
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "-no-shell-escape", "t"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout[-1500:]
    return subprocess.check_output(["pdftotext", "-layout", "t.pdf", "-"], cwd=folder, text=True)


def test_the_table_has_what_a_paper_needs(result):
    table = fluency.render(result, "latex-table")
    best = max(fit.spearman.statistic for fit in result.measures.values())
    assert rf"\textbf{{{best:.3f}}}" in table and r"\documentclass" not in table
    assert r"\toprule" in table and r"\caption{Correlation" in table
    assert "% Signature of 模型甲: scores given in the table" in table
    rows = table.partition(r"\midrule")[2].strip().splitlines()[:4]
    assert ["\\rlap" in row for row in rows] == [False, False, True, True]
    assert table in fluency.render(result, "latex")


@needs_latex
def test_the_table_compiles_with_booktabs_alone(result, tmp_path):
    text = compiled(tmp_path, PAPER % ("", fluency.render(result, "latex-table")))
    assert "≥ 0.5" in text and "[U+6A21]" in text and "50%" in text and "input" in text


@needs_latex
def test_chinese_is_set_where_there_is_a_font(result, tmp_path):
    if subprocess.run(["kpsewhich", "gbsnu4e.tfm"], capture_output=True).returncode:
        pytest.skip("needs LaTeX's CJK package and its gbsn font")
    table = fluency.render(result, "latex-table")
    assert "模型甲" in compiled(tmp_path, PAPER % (r"\usepackage{CJKutf8}", table + table))
    assert "模型甲" in compiled(tmp_path, fluency.render(result, "latex"))


@needs_latex
def test_the_table_of_systems_compiles(tmp_path):
    outputs = {name: ["Why" + " so" * i] * 12 for i, name in enumerate(NAMES)}
    result = fluency.systems(outputs, "length", line=2)
    text = compiled(tmp_path, PAPER % ("", fluency.render(result, "latex-table")))
    assert "≥2" in text.replace(" ", "") and "4.000" in text and "3.000∗∗ " in text
    assert "Duplicates and diversity" in compiled(tmp_path, fluency.render(result, "latex"))


@needs_latex
def test_a_whole_report_compiles(tmp_path):
    result = fluency.compare("starter", ["llr", "length", "ngram"])
    assert "Correlations between measures" in compiled(tmp_path, fluency.render(result, "latex"))
