"""A small folder of shards, and what a folder holds."""

import json

import pyarrow as pa
import pyarrow.parquet as pq
from pyarrow import fs


def make(folder):
    (folder / "day=2").mkdir(parents=True)
    (folder / "_SUCCESS").touch()
    for name in ("0.parquet", "1.parquet", "day=2/0.jsonl", "day=2/1.jsonl"):
        rows = [{"id": i, "text": f"Why {name} {i}?"} for i in range(50)]
        if name.endswith(".parquet"):
            pq.write_table(pa.Table.from_pylist(rows), folder / name)
        else:
            (folder / name).write_text("".join(json.dumps(row) + "\n" for row in rows))
    return folder


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {
        str(path.relative_to(folder)): pq.read_table(path).to_pylist()
        if path.suffix == ".parquet"
        else [json.loads(line) for line in path.read_text().splitlines()]
        for path in files
    }


def upload(store, folder, prefix):
    for path in folder.rglob("*"):
        if path.is_file():
            with store.open_output_stream(f"{prefix}/{path.relative_to(folder)}") as out:
                out.write(path.read_bytes())


def download(store, prefix, folder):
    for info in store.get_file_info(fs.FileSelector(prefix, recursive=True)):
        if info.is_file:
            path = folder / info.path.removeprefix(f"{prefix}/")
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(store.open_input_file(info.path).read())
    return folder
