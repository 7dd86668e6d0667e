#!/usr/bin/env python3
"""Scores search by intent through the real server, without a model and with each that is given.

POOL is JSON lines of name, description and body, compressed with xz. Each file of queries is JSON
lines of query, relevant (a list of names) and perhaps kind. Those in queries/ were written and
labelled by a model. Tune on queries/tuning.jsonl only: aside.jsonl is for the final figures.
"""

import argparse
import json
import lzma
import statistics
import time
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from harness import milliseconds, percentile, scratch_bench
from serving import SKILLS, Server, skillreg


def write_skills(pool: Path, folder: Path) -> None:
    with lzma.open(pool, "rt") as lines:
        for skill in map(json.loads, lines):
            (folder / skill["name"]).mkdir(parents=True)
            front = {key: skill[key] for key in ("name", "description")}
            text = f"---\n{json.dumps(front, ensure_ascii=False)}\n---\n{skill['body']}\n"
            (folder / skill["name"] / "SKILL.md").write_text(text)


@dataclass
class Outcome:
    hit_at_1: float
    recall_at_5: float
    fits_poorly: bool
    seconds: float


def outcome(server: Server, query: dict) -> Outcome:
    body = json.dumps({"searchString": query["query"], "pageSize": 5}).encode()
    start = time.perf_counter()
    reply = json.loads(server.send("POST", f"{SKILLS}:search", body))
    seconds = time.perf_counter() - start
    hits = [skill["frontmatter"]["name"] in query["relevant"] for skill in reply.get("skills", [])]
    recall = sum(hits) / max(len(query["relevant"]), 1)
    return Outcome(sum(hits[:1]), recall, reply.get("fitsPoorly", False), seconds)


def report(model: str, kind: str, outcomes: list[Outcome]) -> None:
    shares = zip(*((it.hit_at_1, it.recall_at_5, it.fits_poorly) for it in outcomes))
    cells = [f"{statistics.mean(share) * 100:.1f}" for share in shares]
    p95 = milliseconds(percentile([it.seconds for it in outcomes], 0.95))
    print("|", " | ".join([model, f"{len(outcomes)} {kind}", *cells, p95]), "|", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pool", type=Path)
    parser.add_argument("queries", type=Path, nargs="+")
    parser.add_argument("--model", action="append", default=[], metavar="NAME=FOLDER")
    arguments = parser.parse_args()
    kinds = defaultdict(list)
    for file in arguments.queries:
        for query in map(json.loads, file.read_text().splitlines()):
            kinds[f"{file.stem} {query.get('kind', '')}"].append(query)
    with scratch_bench(Path("pool"), runs=1) as bench:
        write_skills(arguments.pool, bench.scratch / "pool")
        registry = bench.published()
        print("| Model | Queries | Hit@1 | Recall@5 | Nothing fits | p95 |")
        print("|---|---|--:|--:|--:|--:|")
        for model, _, folder in (it.partition("=") for it in ["none", *arguments.model]):
            if folder:
                install = ["model", "install", model, "--from", Path(folder).resolve()]
                start = time.perf_counter()
                bench.output(*install, "--registry", registry)
                print(
                    f"| {model} | Reading the skills | | | | {time.perf_counter() - start:.0f} s |"
                )
            with skillreg(bench, registry) as server:
                outcome(server, {"query": "load the model", "relevant": []})
                for kind, queries in kinds.items():
                    report(model, kind, [outcome(server, query) for query in queries])


if __name__ == "__main__":
    main()
