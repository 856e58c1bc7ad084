"""Timing that the benchmarks share."""

import os
import subprocess
import time


def best(job, repeats=3):
    """The shortest of a few runs, in seconds."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        job()
        times.append(time.perf_counter() - start)
    return min(times)


def beside(title, count, unit, ours, peer, repeats=3):
    """Print our rate, the peer's, and their ratio."""
    a, b = count / best(ours, repeats), count / best(peer, repeats)
    print(f"{title}: {a:,.0f} {unit}/s, peer {b:,.1f} {unit}/s, ratio {a / b:.1f}x", flush=True)


def process(*command, cpu=False):
    """A command's seconds and peak megabytes. Linux counts the caller's own peak as a floor.

    With ``cpu``, the seconds are the processor's, which a busy machine changes little.
    """
    start = time.perf_counter()
    child = subprocess.Popen([str(part) for part in command], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    assert status == 0, command
    seconds = usage.ru_utime + usage.ru_stime if cpu else time.perf_counter() - start
    return seconds, usage.ru_maxrss / 1024
