import os

import pyarrow as pa
import pyarrow.parquet as pq
from sharding import contents


def test_a_folder_appears_whole_or_not_at_all(cli, shards, tmp_path):
    cli("score", shards, "-s", "length", "-o", tmp_path / "out")
    assert [len(rows) for rows in contents(tmp_path / "out").values()] == [50] * 4
    assert "exists already" in cli(
        "score", shards, "-s", "length", "-o", tmp_path / "out", fails=True
    )
    (shards / "z.jsonl").write_text('{"text": "Why?"}\n{broken\n')
    assert "line 2" in cli("score", shards, "-s", "length", "-o", tmp_path / "new", fails=True)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in", "out"]


def test_an_unreadable_shard_is_left_out_on_request(cli, shards, tmp_path):
    (shards / "bad.parquet").write_text("damaged")
    (shards / "notes.md").write_text("Hello")
    (shards / "z.jsonl").write_text('{broken\n{"text": "Why?"}\n')
    cli("score", shards, "-s", "length", "-o", tmp_path / "out", "--on-error", "skip")
    found = contents(tmp_path / "out")
    assert len(found) == 5 and [row["length"] is None for row in found["z.jsonl"]] == [True, False]
    assert cli.err.count("a shard was left out") == 2
    assert "bad.parquet is damaged" in cli.err and "1 row could not be scored" in cli.err


def test_a_killed_folder_resumes(cli, probe, shards, tmp_path):
    probe.kill_at("Why day=2/1.jsonl 45?", shards, "-o", tmp_path / "out")
    assert not (tmp_path / "out").exists() and probe.count() == 190
    (shards / "0.parquet").unlink()
    pq.write_table(pa.table({"text": ["Changed?"]}), shards / "1.parquet")
    cli("score", shards, "-s", "probe", "-o", tmp_path / "out", "--resume")
    assert "1 finished shard kept" in cli.err and probe.count() == 11
    cli("score", shards, "-s", "probe", "-o", tmp_path / "whole")
    assert contents(tmp_path / "out") == contents(tmp_path / "whole")
    assert sorted(os.listdir(tmp_path)) == ["in", "out", "whole"]
