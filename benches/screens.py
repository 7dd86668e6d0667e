"""The terminal interface, on a pseudo-terminal."""

import shutil
import statistics
import time
from pathlib import Path

import catalogues
from harness import Bench, Terminal, memory, percentile, report, report_fact


def first_frame(bench: Bench, registry: Path | str) -> float:
    times = []
    for _ in range(bench.runs):
        start = time.perf_counter()
        with Terminal([bench.program, "--registry", registry], bench.environment) as terminal:
            terminal.wait_for(b"tokens")
            times.append(time.perf_counter() - start)
    return statistics.median(times)


def browsing(bench: Bench) -> None:
    with Terminal([bench.program, "--registry", bench.published()], bench.environment) as terminal:
        terminal.wait_for(b"tokens")
        report(
            "TUI, key to frame over 1,000 real previews, p99",
            percentile([terminal.press(b"j") for _ in range(1000)], 0.99),
        )
        report_fact("TUI, peak memory after that", memory(terminal.process))
        time.sleep(1)
        before = terminal.cpu()
        time.sleep(4)
        report("TUI, idle, CPU in each second", (terminal.cpu() - before) / 4)


def long_texts(bench: Bench) -> None:
    made, registry = catalogues.writer(bench), bench.scratch / "long-texts"
    for name, length in (("long", 499_000), ("typed", 50_000)):
        (folder := bench.scratch / name).mkdir()
        (folder / "SKILL.md").write_text(
            f"---\nname: {name}\ndescription: Long.\n---\n{made.body(100_000)[:length]}"
        )
    bench.output("publish", "long", "--registry", registry)
    with Terminal([bench.program, "--registry", registry], bench.environment) as terminal:
        terminal.wait_for(b"tokens")
        report(
            "TUI, scrolling 500,000 characters, p99",
            percentile([terminal.press(b"J") for _ in range(300)], 0.99),
        )
    with Terminal(
        [bench.program, bench.scratch / "typed", "--registry", registry], bench.environment
    ) as terminal:
        terminal.wait_for(b"tokens")
        terminal.press(b"e")
        time.sleep(0.5)
        terminal.press(b"\x1b[6~" * 10)
        report(
            "TUI, typing in 50,000 characters, p99",
            percentile([terminal.press(key.encode()) for key in made.sentence(50)], 0.99),
        )


def filtering(bench: Bench) -> None:
    registry = catalogues.registry(bench, 100_000)
    names = [name.removeprefix("private-") for name in catalogues.ids(registry)]
    (listed := bench.scratch / "names").write_text("\n".join(names))
    queries = [name[:6] for name in names[::10_000]]
    with Terminal([bench.program, "--registry", registry], bench.environment) as terminal:
        terminal.wait_for(b"tokens")
        time.sleep(3)
        whole, keys = [], []
        for query in queries:
            terminal.press(b"/")
            whole.append(terminal.press(b"\x1b[200~" + query.encode() + b"\x1b[201~"))
            keys += [terminal.press(key) for key in [b"\x7f"] * 6 + [it.encode() for it in query]]
            terminal.press(b"\x1b")
        peak = memory(terminal.process)
    peer = shutil.which("fzf") and statistics.median(
        bench.run(["sh", "-c", f"exec fzf --filter {query} < {listed}"]).wall for query in queries
    )
    report(
        "TUI, filter 100,000 names, to the frame", statistics.median(whole), "fzf --filter", peer
    )
    report("TUI, each key of such a filter, p99", percentile(keys, 0.99))
    report_fact("TUI, peak memory at 100,000 skills", peak)


def tui(bench: Bench) -> None:
    for benchmark in (browsing, long_texts, filtering):
        benchmark(bench)
