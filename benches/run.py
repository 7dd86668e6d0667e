#!/usr/bin/env python3
"""Times skillreg beside the peers that are installed. docs/performance.md has the method."""

import argparse
from pathlib import Path

from commands import from_git, grep, install, limits, publish, validate
from growth import growth
from harness import scratch_bench
from screens import tui
from serving import against_knack, intent, reads

ALL = (
    validate,
    limits,
    publish,
    grep,
    from_git,
    install,
    reads,
    against_knack,
    intent,
    tui,
    growth,
)
BENCHMARKS = {benchmark.__name__: benchmark for benchmark in ALL}


def main() -> None:
    def path(text: str) -> Path:
        return Path(text).resolve()

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("skills", type=path, help="a folder of real skills")
    parser.add_argument("--only", nargs="+", choices=BENCHMARKS, default=list(BENCHMARKS))
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--keep", type=path, help="keep the large catalogues here, for next time")
    parser.add_argument("--model", type=path, help="a folder with the English search model")
    parser.add_argument("--postgres", help="the URL of an empty database")
    it = parser.parse_args()
    with scratch_bench(it.skills, it.runs, it.keep, it.model, it.postgres) as bench:
        print("| Work | skillreg | Peer | Times as fast |\n|---|--:|---|--:|")
        for name in it.only:
            BENCHMARKS[name](bench)


if __name__ == "__main__":
    main()
