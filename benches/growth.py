"""Every feature through every interface, at three sizes and on both databases."""

import json
import random
import shlex
import shutil
import statistics
import subprocess
import time
from pathlib import Path

import catalogues
from harness import Bench, memory, milliseconds
from screens import first_frame
from serving import SKILLS, Server, busy_writer, load, one_by_one, skillreg

LOCATION = SKILLS.removesuffix("/skills")
INDEX = ".well-known/agent-skills/index.json"
Column = dict[str, str]

COMMANDS = [
    "list --limit 100",
    "list --state DISABLED",
    "list --label batch=1 --limit 100",
    "publishers",
    "show veteran",
    "revisions veteran",
    "history --limit 100",
    "operations --limit 100",
    "diff veteran@rev-1 @rev-2",
    "search 'review the code of a service'",
    "install veteran --force",
]


def commands(bench: Bench, registry: Path | str, where: str) -> Column:
    def timed(line: str, before=lambda: None, may_refuse: bool = False) -> str:
        command = [bench.program, *shlex.split(line), "--registry", registry]
        return milliseconds(bench.time(command, before, may_refuse).wall)

    def publish() -> None:
        catalogues.writer(bench).skill(bench.scratch / "passing")
        bench.output("publish", "passing", "--registry", registry)

    column = {"TUI, first frame with a preview": milliseconds(first_frame(bench, registry))}
    column |= {f"`{line}`": timed(line) for line in COMMANDS}
    column["`show` a misspelt name"] = timed("show veterna", may_refuse=True)
    column["`publish` one"] = timed(
        "publish passing", lambda: catalogues.writer(bench).skill(bench.scratch / "passing")
    )
    column["`search` after that"] = timed("search review", publish)
    column["`delete` one"] = timed("delete passing --yes", publish)
    return {f"{where}: {name}": figure for name, figure in column.items()}


def tool(name: str, **arguments: str) -> tuple[str, str, bytes]:
    call = {
        "jsonrpc": "2.0",
        "id": 1,
        "method": "tools/call",
        "params": {"name": name, "arguments": arguments},
    }
    return "POST", "/mcp", json.dumps(call).encode()


def over_stdio(bench: Bench, registry: Path | str, requests: list) -> float:
    command, pipe, times = [bench.program, "mcp", "--registry", registry], subprocess.PIPE, []
    hello = {
        "protocolVersion": "2025-11-25",
        "capabilities": {},
        "clientInfo": {"name": "bench", "version": "1"},
    }
    opening = json.dumps(
        {"jsonrpc": "2.0", "id": 0, "method": "initialize", "params": hello}
    ).encode()
    with subprocess.Popen(command, env=bench.environment, stdin=pipe, stdout=pipe) as process:
        for line in [opening, *(body for *_, body in requests)]:
            start = time.perf_counter()
            process.stdin.write(line + b"\n")
            process.stdin.flush()
            reply = json.loads(process.stdout.readline())
            times.append(time.perf_counter() - start)
            if reply["result"].get("isError"):
                raise RuntimeError(reply)
    return statistics.median(times)


def routes(bench: Bench, server: Server, registry: Path | str, ids: list[str]) -> Column:
    some, words = random.Random(1).choices(ids, k=100), catalogues.writer(bench)
    gets = {
        "get a skill, not cached": [f"{SKILLS}/{it}" for it in some],
        "get it with its files, on `/v1beta1`": [
            f"{SKILLS.replace('v1', 'v1beta1')}/{it.removeprefix('private-')}" for it in some
        ],
        "list, the last page": [f"{SKILLS}?pageToken={ids[-100]}"] * 20,
        "list, newest first": [f"{SKILLS}?orderBy=updateTime%20desc"] * 10,
        "history of a skill": [f"{LOCATION}/history?skill={it}" for it in some],
        "keyword search": [
            f"{SKILLS}:search?searchType=KEYWORD&searchString={it.split('-')[1]}" for it in some
        ],
        "well-known index of one skill": [f"/skills/{it}/{INDEX}" for it in some],
    }
    requests = {name: [("GET", path, None) for path in paths] for name, paths in gets.items()}
    requests["MCP `search_skills`"] = [
        tool("search_skills", query=words.sentence(12)) for _ in range(50)
    ]
    requests["MCP `load_skill`"] = loads = [tool("load_skill", skill=it) for it in some]
    column = {
        name: milliseconds(statistics.median(one_by_one(server, it)))
        for name, it in requests.items()
    }
    column["MCP `load_skill`, on stdio"] = milliseconds(over_stdio(bench, registry, loads))
    downloads = [f"{SKILLS}/{it}?alt=media" for it in random.Random(2).sample(ids, len(ids))]
    column["download any skill, 64 at once"] = f"{load(bench, server, downloads):,.0f}/s"
    with busy_writer(server, "private-veteran"):
        column["the same with a busy writer"] = f"{load(bench, server, downloads):,.0f}/s"
    column["peak memory after all that"] = memory(server.process)
    column["well-known index of all, not cached"] = milliseconds(
        one_by_one(server, [("GET", f"/{INDEX}", None)])[0]
    )
    return {f"server: {name}": figure for name, figure in column.items()}


def chores(bench: Bench, registry: Path | str, empty: Path | str) -> Column:
    lines = {
        "`admin verify`": ["admin", "verify", "--registry", registry],
        "`admin backup`": ["admin", "backup", "backup.zip", "--registry", registry],
        "`admin restore`": ["admin", "restore", "backup.zip", "--registry", empty],
        "`admin reindex`": ["admin", "reindex", "--registry", registry],
        "`copy` the skill with most revisions": [
            "copy",
            "veteran",
            "--to",
            bench.scratch / "copied",
            "--registry",
            registry,
        ],
    }
    column = {}
    for name, line in lines.items():
        wall = bench.run(["time", "-f%M", "-o", "peak", bench.program, *line]).wall
        column[name] = (
            f"{milliseconds(wall)}, {int((bench.scratch / 'peak').read_text()) / 1024:.0f} MB"
        )
    for folder in ("copied", "restored"):
        shutil.rmtree(bench.scratch / folder, ignore_errors=True)
    return column


def measure(bench: Bench, registry: Path | str, ids: list[str]) -> Column:
    column = chores(bench, registry, bench.scratch / "restored") | commands(
        bench, registry, "embedded"
    )
    with skillreg(bench, registry) as server:
        column |= routes(bench, server, registry, ids)
        bench.environment["SKILLREG_TOKEN"] = server.token
        return column | commands(bench, f"http://127.0.0.1:{server.port}", "remote")


def growth(bench: Bench) -> None:
    columns = {}
    for size in (100, 10_000, 100_000):
        registry = catalogues.registry(bench, size)
        columns[f"{size:,} skills"] = measure(bench, registry, catalogues.ids(registry))
        if size == 10_000 and bench.postgres:
            bench.output("admin", "restore", "backup.zip", "--registry", bench.postgres)
            columns["10,000 on PostgreSQL"] = measure(
                bench, bench.postgres, catalogues.ids(registry)
            )
    print(f"\n| Work | {' | '.join(columns)} |\n|---|{'--:|' * len(columns)}")
    for name in columns["100 skills"]:
        print(f"| {name} | {' | '.join(column[name] for column in columns.values())} |")
