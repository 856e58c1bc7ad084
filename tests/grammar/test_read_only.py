import os
import shutil
import subprocess
import sys

from fluency.grammar import chart

PROGRAM = """
import chart, numpy as np
print(chart.decode(np.array([[0, 0, -1, chart.LEAF]]), np.ones(1), 1))
"""


def test_the_kernels_run_where_nothing_can_be_written(tmp_path):
    """Files stand where the cache's folders would be, which stops even a superuser."""
    shutil.copy(chart.__file__, tmp_path)
    for name in ("__pycache__", "home"):
        (tmp_path / name).touch()
    environment = {k: v for k, v in os.environ.items() if not k.startswith(("NUMBA", "XDG"))}
    done = subprocess.run(
        [sys.executable, "-c", PROGRAM],
        cwd=tmp_path,
        env=environment | {"HOME": str(tmp_path / "home")},
        capture_output=True,
        text=True,
    )
    assert done.stdout == "[ True]\n", done.stderr
