import os
import random
import signal

import pytest

TEXTS = [f"Why {'not ' * (i % 7)}{i}?" if i % 90 else "" for i in range(1, 401)]
BATCH = 20


@pytest.fixture
def questions(file):
    return file("q.csv", "id,text\n" + "".join(f"{i},{text}\n" for i, text in enumerate(TEXTS)))


@pytest.mark.parametrize(("name", "kills"), [("o.csv.gz", 3), ("o.parquet", 1)])
def test_a_killed_job_resumes_to_the_same_file(cli, probe, questions, tmp_path, name, kills):
    whole, output = tmp_path / f"whole-{name}", tmp_path / name
    cli("score", questions, "-s", "probe", "--faults", "-o", whole)
    warned, total = cli.err, probe.count()
    points = sorted(random.Random(0).sample([i for i, t in enumerate(TEXTS) if t], kills))
    for number, point in enumerate(points):  # the first run is not told that it will be resumed
        probe.kill_at(TEXTS[point], questions, "--faults", "-o", output, *["--resume"][:number])
        assert not output.exists()
    cli("score", questions, "-s", "probe", "--faults", "-o", output, "--resume")
    assert output.read_bytes() == whole.read_bytes()
    assert probe.count() == total  # no text was scored twice
    assert f"{points[-1] // BATCH * BATCH} texts were reused" in cli.err and warned in cli.err
    assert sorted(os.listdir(tmp_path)) == [name, "q.csv", whole.name]


@pytest.mark.parametrize(("scorer", "reused"), [("probe", 80), ("probe:offset=1", 0)])
def test_no_score_outlives_its_text_or_scorer(cli, probe, questions, tmp_path, scorer, reused):
    probe.kill_at(TEXTS[100], questions, "-o", tmp_path / "o.csv")
    questions.write_text(questions.read_text().replace("Why not 1?", "How come?"))
    cli("score", questions, "-s", scorer, "-o", tmp_path / "o.csv", "--resume")
    assert f" {reused} texts were reused" in cli.err
    assert (tmp_path / "o.csv").read_text() == cli("score", questions, "-s", scorer)


def test_a_second_job_is_refused_and_sigterm_keeps_the_work(cli, probe, questions, tmp_path):
    command = ("score", questions, "-s", "probe", "-o", tmp_path / "o.csv", "--resume")
    job, _ = probe.hold(TEXTS[100], questions, "-o", tmp_path / "o.csv")
    assert "another job is writing" in cli(*command, fails=True)
    job.terminate()
    assert job.communicate()[1] == "fluency: stopped; --resume goes on from here\n"
    assert job.returncode == 128 + signal.SIGTERM
    assert sorted(os.listdir(tmp_path)) == [".o.csv.resume", "q.csv"]
    cli(*command)
    assert "100 texts were reused" in cli.err


def test_running_out_of_memory_keeps_the_work_and_a_quick_mistake_does_not(cli, probe, file):
    path = file("q.txt", "Why?\n" * 30 + "REFUSE\n")
    command = ("score", path, "-s", "probe", "-o", path.with_name("o.csv"))
    assert "line 31 is refused\n" in cli(*command, fails=True)
    assert os.listdir(path.parent) == ["q.txt"]
    file("q.txt", "Why?\n" * 30 + "HOG\n")
    message = cli(*command, fails=True)
    assert "out of memory" in message and "--resume" in message
    file("q.txt", "Why?\n" * 30 + "REFUSE\n")
    cli(*command, "--resume", "--on-error", "skip")
    assert "20 texts were reused" in cli.err


def test_resuming_needs_an_output(cli, questions):
    assert "name one with -o" in cli("score", questions, "--resume", fails=True)
