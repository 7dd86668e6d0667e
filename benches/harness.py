"""Running and timing programs, for the benchmarks."""

import fcntl
import os
import pty
import re
import select
import statistics
import struct
import subprocess
import tempfile
import termios
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Self

Command = Sequence[str | Path]


@dataclass
class Timing:
    wall: float
    cpu: float


@dataclass
class Bench:
    program: Path
    skills: Path
    scratch: Path
    environment: dict[str, str]
    runs: int
    kept: Path
    model: Path | None
    postgres: str | None

    def run(self, command: Command, may_refuse: bool = False) -> Timing:
        start = time.perf_counter()
        quiet = subprocess.DEVNULL
        process = subprocess.Popen(
            command, env=self.environment, cwd=self.scratch, stdin=quiet, stdout=quiet, stderr=quiet
        )
        _, status, usage = os.wait4(process.pid, 0)
        # Real collections hold some invalid skills, which is exit status 1.
        if os.waitstatus_to_exitcode(status) not in (0, int(may_refuse)):
            raise RuntimeError(f"{command} failed")
        wall = time.perf_counter() - start
        return Timing(wall, usage.ru_utime + usage.ru_stime)

    def output(self, *arguments: str | Path) -> str:
        """What skillreg prints."""
        command = [self.program, *arguments]
        return subprocess.run(
            command,
            env=self.environment,
            cwd=self.scratch,
            capture_output=True,
            text=True,
            check=True,
        ).stdout

    def published(self) -> Path:
        """A registry that serves the real skills."""
        registry = self.scratch / "published"
        if not registry.exists():
            command = [self.program, "publish", self.skills, "--activate", "--registry", registry]
            self.run(command, may_refuse=True)
        return registry

    def time(
        self,
        command: Command,
        before: Callable[[], object] = lambda: None,
        may_refuse: bool = False,
    ) -> Timing:
        """The medians of several runs, after one that warms the caches."""
        timings = []
        for _ in range(self.runs + 1):
            before()
            timings.append(self.run(command, may_refuse))
        return Timing(
            statistics.median(timing.wall for timing in timings[1:]),
            statistics.median(timing.cpu for timing in timings[1:]),
        )


@contextmanager
def scratch_bench(
    skills: Path,
    runs: int,
    kept: Path | None = None,
    model: Path | None = None,
    postgres: str | None = None,
) -> Iterator[Bench]:
    """With an empty home, and the peers' telemetry off."""
    program = Path(__file__).resolve().parent.parent / "target/release/skillreg"
    with tempfile.TemporaryDirectory() as scratch:
        environment = {
            "PATH": os.environ["PATH"],
            "HOME": scratch,
            "TERM": "xterm-256color",
            "DO_NOT_TRACK": "1",
            "DISABLE_TELEMETRY": "1",
            "AGNIX_TELEMETRY": "0",
        }
        yield Bench(
            program,
            skills,
            Path(scratch),
            environment,
            runs,
            kept or Path(scratch),
            model,
            postgres,
        )


def milliseconds(seconds: float) -> str:
    return f"{seconds * 1000:,.{2 if seconds < 0.001 else 1 if seconds < 0.1 else 0}f} ms"


def report(work: str, ours: float, peer: str = "", theirs: float | None = None) -> None:
    comparison = f"{peer}: {milliseconds(theirs)} | {theirs / ours:.1f}" if theirs else "|"
    print(f"| {work} | {milliseconds(ours)} | {comparison} |", flush=True)


def report_rate(work: str, ours: float, peer: str = "", theirs: float | None = None) -> None:
    comparison = f"{peer}: {theirs:,.0f}/s | {ours / theirs:.2f}" if theirs else "|"
    print(f"| {work} | {ours:,.0f}/s | {comparison} |", flush=True)


def report_fact(work: str, figure: str) -> None:
    print(f"| {work} | {figure} | | |", flush=True)


def percentile(times: list[float], share: float) -> float:
    return sorted(times)[round(share * (len(times) - 1))]


def memory(process: subprocess.Popen) -> str:
    """The peak also counts mapped files, the program and the index, which the system can take back."""
    status = Path(f"/proc/{process.pid}/status").read_text()
    peak, own = (
        int(re.findall(rf"{name}:\s+(\d+)", status)[0]) / 1024 for name in ("VmHWM", "RssAnon")
    )
    return f"{peak:.0f} MB ({own:.0f} own)"


class Terminal:
    """A program on a pseudo-terminal of 160x45."""

    def __init__(self, command: Command, environment: dict[str, str]) -> None:
        self.master, slave = pty.openpty()
        fcntl.ioctl(slave, termios.TIOCSWINSZ, struct.pack("HHHH", 45, 160, 0, 0))
        self.process = subprocess.Popen(
            command,
            env=environment,
            stdin=slave,
            stdout=slave,
            stderr=slave,
            start_new_session=True,
        )
        os.close(slave)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.process.kill()
        self.process.wait()
        os.close(self.master)

    def wait_for(self, text: bytes) -> None:
        seen = b""
        while text not in seen and text not in re.sub(rb"\x1b\[[0-9;]*[Hm]", b" ", seen):
            if not select.select([self.master], [], [], 60)[0]:
                raise TimeoutError(f"the screen never showed {text!r}")
            seen += os.read(self.master, 1 << 16)

    def press(self, keys: bytes) -> float:
        """The time from `keys` to the end of the next frame, which hides the cursor."""
        while select.select([self.master], [], [], 0.005)[0]:
            os.read(self.master, 1 << 16)
        start = time.perf_counter()
        os.write(self.master, keys)
        self.wait_for(b"\x1b[?25l")
        return time.perf_counter() - start

    def cpu(self) -> float:
        """Seconds on a processor so far."""
        threads = Path(f"/proc/{self.process.pid}/task").glob("*/schedstat")
        return sum(int(thread.read_text().split()[0]) for thread in threads) / 1e9
