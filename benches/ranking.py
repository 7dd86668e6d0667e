#!/usr/bin/env python3
"""Scores search by intent through the real server, without the model and with it.

POOL is JSON lines of name, description and body, compressed with xz. QUERIES is JSON lines of query
and relevant, a list of names.
"""

import argparse
import json
import lzma
import math
import statistics
from pathlib import Path

from harness import scratch_bench
from serving import SKILLS, Server, skillreg


def write_skills(pool: Path, folder: Path) -> None:
    with lzma.open(pool, "rt") as lines:
        for skill in map(json.loads, lines):
            (folder / skill["name"]).mkdir(parents=True)
            front = {key: skill[key] for key in ("name", "description")}
            text = f"---\n{json.dumps(front, ensure_ascii=False)}\n---\n{skill['body']}\n"
            (folder / skill["name"] / "SKILL.md").write_text(text)


def scores(server: Server, query: dict) -> tuple[float, float, float]:
    body = json.dumps({"searchString": query["query"], "pageSize": 10}).encode()
    found = json.loads(server.send("POST", f"{SKILLS}:search", body)).get("skills", [])
    hits = [skill["frontmatter"]["name"] in query["relevant"] for skill in found]
    gains = [1 / math.log2(rank + 2) for rank in range(10)]
    ideal = sum(gains[: len(query["relevant"])])
    ndcg = sum(gain for gain, hit in zip(gains, hits) if hit) / ideal
    return sum(hits[:1]), sum(hits[:5]) / len(query["relevant"]), ndcg


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pool", type=Path)
    parser.add_argument("queries", type=Path)
    parser.add_argument("model", type=Path, help="a folder with the model's two files")
    arguments = parser.parse_args()
    queries = [json.loads(line) for line in arguments.queries.read_text().splitlines()]
    with scratch_bench(Path("pool"), runs=1) as bench:
        write_skills(arguments.pool, bench.scratch / "pool")
        registry = bench.published()
        print("| Ranking | Hit@1 | Recall@5 | nDCG@10 |\n|---|--:|--:|--:|")
        for ranking in ("Words", "Words and meaning"):
            with skillreg(bench, registry) as server:
                columns = zip(*(scores(server, query) for query in queries))
                print(f"| {ranking} |", *(f"{statistics.mean(it) * 100:.1f} |" for it in columns))
            model = arguments.model.resolve()
            bench.output("model", "install", "--from", model, "--registry", registry)


if __name__ == "__main__":
    main()
