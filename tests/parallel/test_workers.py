import signal

import pytest

from fluency.corpora.texts import read_corpus

QUESTIONS = read_corpus("starter")


def test_workers_give_the_same_rows_warnings_and_errors(cli, file):
    rows = [f"{i},{q}" for i, q in enumerate([*QUESTIONS * 120, ""]) if "," not in q]
    path = file("q.csv", "\n".join(["id,text", *rows]))
    alone = cli("score", path, "-s", "llr", "--jobs", 1), cli.err
    assert (cli("score", path, "-s", "llr", "--jobs", 2), cli.err) == alone
    assert "1 empty text" in cli.err
    path = file("long.txt", "Why?\n" + "a" * 200_000)
    assert "line 2 is over" in cli("score", path, "-s", "llr", "--jobs", 2, fails=True)


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL])
def test_no_worker_outlives_its_job(probe, file, how):
    job, worker = probe.hold("Wait", file("q.txt", "Why?\n" * 50 + "Wait\n"), "--jobs", 2)
    assert worker != job.pid
    job.send_signal(how)
    # Each worker holds this pipe open, so it ends only when all of them have.
    assert job.communicate(timeout=300)[1] == ""


@pytest.mark.parametrize(
    ("text", "message"), [("CRASH", "a worker died"), ("HOG", "out of memory")]
)
def test_a_worker_in_trouble_gets_a_message(cli, probe, file, text, message):
    assert message in cli("score", file("q.txt", text), "-s", "probe", "--jobs", 2, fails=True)
