import gzip

from pyarrow import fs
from sharding import contents, download, upload


def test_a_prefix_is_scored_into_a_prefix_and_resumes(cli, probe, s3, shards, tmp_path):
    upload(s3, shards, "data/my shards")
    command = ("score", "s3://data/my shards/", "-s", "probe", "-o", "s3://data/out")
    probe.kill_at("Why day=2/0.jsonl 3?", command[1], *command[-2:])
    assert s3.get_file_info("data/out/_SUCCESS").type == fs.FileType.NotFound
    assert "pass --resume" in cli(*command, fails=True)
    s3.delete_file("data/my shards/0.parquet")
    cli(*command, "--resume")
    assert "1 finished shard kept" in cli.err
    assert "exists already" in cli(*command, fails=True)
    cli(*command[:-1], tmp_path / "local")
    expected = {**contents(tmp_path / "local"), "_SUCCESS": []}
    assert contents(download(s3, "data/out", tmp_path / "copy")) == expected
    assert len(expected) == 4


def test_one_object_in_and_out(cli, s3, file):
    path = file("q.csv", "id,text\n1,Why?\n")
    cli("score", path, "-s", "length", "-o", "s3://data/q.csv.gz")
    stored = gzip.decompress(s3.open_input_file("data/q.csv.gz").read()).decode()
    assert stored == cli("score", path, "-s", "length")
    assert cli("score", "s3://data/q.csv.gz", "-s", "length").startswith("id,text,length,length_2")


def test_mistakes_name_the_url(cli, s3, file, tmp_path):
    with s3.open_output_stream("data/in/bad.parquet") as out:
        out.write(b"damaged")
    for source, output, message in [
        ("s3://data/in", tmp_path / "out", "s3://data/in/bad.parquet is damaged"),
        ("s3://data/in/bad.parquet", "-", "s3://data/in/bad.parquet is damaged"),
        ("s3://data/none", tmp_path / "out", "s3://data/none holds no"),
        (file("q.txt", "Why?"), "s3://nowhere/q.csv", "no bucket 'nowhere'"),
        ("ftp://127.0.0.1/q.csv", "-", "ftp:// is not read"),
    ]:
        assert message in cli("score", source, "-s", "length", "-o", output, fails=True)
