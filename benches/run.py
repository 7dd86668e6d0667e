#!/usr/bin/env python3
"""Times skillreg beside its peers. docs/performance.md gives the method and the results."""

import argparse
import shutil
import statistics
import time
from pathlib import Path

from harness import Bench, Terminal, report, scratch_bench
from serving import reads


def validate(bench: Bench) -> None:
    ours = bench.time([bench.program, "validate", bench.skills])
    peer = bench.time(["agnix", bench.skills]) if shutil.which("agnix") else None
    report("validate, wall", ours.wall, "agnix", peer and peer.wall)
    report("validate, CPU", ours.cpu, "agnix", peer and peer.cpu)


def publish(bench: Bench) -> None:
    home = bench.scratch / "publish"
    command = [bench.program, "publish", bench.skills, "--registry", home]
    ours = bench.time(command, before=lambda: shutil.rmtree(home, ignore_errors=True))
    peer = bench.time(["tar", "czf", bench.scratch / "skills.tar.gz", bench.skills])
    report("publish into an empty registry", ours.wall, "tar czf", peer.wall)
    report("publish again, unchanged", bench.time(command).wall)


def tui(bench: Bench) -> None:
    command = [bench.program, "--registry", bench.published()]
    frames = []
    for _ in range(bench.runs):
        start = time.perf_counter()
        with Terminal(command, bench.environment) as terminal:
            terminal.wait_for(b"tokens")
            frames.append(time.perf_counter() - start)
    report("TUI, first frame with a preview", statistics.median(frames))
    with Terminal(command, bench.environment) as terminal:
        terminal.wait_for(b"tokens")
        keys = sorted(terminal.press(b"j") for _ in range(1000))
        report("TUI, key to frame, p99", keys[989])
        print(f"| TUI, peak memory after 1,000 previews | {terminal.peak_memory():.0f} MB | | |")


BENCHMARKS = {benchmark.__name__: benchmark for benchmark in (validate, publish, tui, reads)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("skills", type=Path, help="a folder of real skills")
    parser.add_argument("--only", nargs="+", choices=BENCHMARKS, default=list(BENCHMARKS))
    parser.add_argument("--runs", type=int, default=7)
    arguments = parser.parse_args()
    with scratch_bench(arguments.skills.resolve(), arguments.runs) as bench:
        print("| Work | skillreg | Peer | Times as fast |\n|---|--:|---|--:|")
        for name in arguments.only:
            BENCHMARKS[name](bench)


if __name__ == "__main__":
    main()
