"""The server under load, beside nginx and knack. All of it stays on loopback."""

import base64
import http.client
import io
import json
import re
import shutil
import socket
import statistics
import subprocess
import tarfile
import threading
import time
import zipfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

import catalogues
from harness import Bench, Command, memory, percentile, report, report_fact, report_rate

SKILLS = "/v1/projects/local/locations/global/skills"
SECONDS = 3

NGINX = """
daemon off; worker_processes 2; user root; pid {root}/pid; error_log /dev/null;
events {{}}
http {{
    access_log off; sendfile on; open_file_cache max=10000; keepalive_requests 100000000;
    server {{ listen 127.0.0.1:{port}; root {root}; }}
}}
"""

CYCLE = """
local requests, at = {}, 0
function init(arguments)
    for path in io.lines(arguments[1]) do requests[#requests + 1] = wrk.format("GET", path) end
end
function request()
    at = at % #requests + 1
    return requests[at]
end
"""


@dataclass
class Server:
    port: int
    process: subprocess.Popen
    token: str = ""

    def connect(self) -> http.client.HTTPConnection:
        return http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)

    def send(self, method: str, path: str, body: bytes | None = None) -> bytes:
        connection = self.connect()
        connection.request(method, path, body, {"Authorization": f"Bearer {self.token}"})
        reply = connection.getresponse()
        content = reply.read()
        if reply.status >= 300:
            raise RuntimeError(f"{method} {path}: {reply.status} {content[:200]!r}")
        return content


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def running(bench: Bench, command: Command, port: int, token: str = "") -> Iterator[Server]:
    quiet = subprocess.DEVNULL
    process = subprocess.Popen(command, env=bench.environment, stdout=quiet, stderr=quiet)
    try:
        while socket.socket().connect_ex(("127.0.0.1", port)):
            if process.poll() is not None:
                raise RuntimeError(f"{command} ended")
            time.sleep(0.02)
        yield Server(port, process, token)
    finally:
        process.terminate()
        process.wait()


def skillreg(bench: Bench, registry: Path | str, *options: str):
    port = free_port()
    token = bench.output("token", "create", f"t{port}", "--role", "admin", "--registry", registry)
    command = [bench.program, "serve", "--listen", f"127.0.0.1:{port}", "--registry", registry]
    return running(bench, [*command, *options], port, token.strip())


def knack(bench: Bench):
    port = free_port()
    data = bench.scratch / f"knack-{port}"
    (index := bench.scratch / "empty.toml").touch()
    command = ["knack-registry", "--index", index, "--name", "co", "--data-dir", data]
    command += ["--publish-token", "t", "--refresh-interval-seconds", "0"]
    return running(bench, [*command, "--bind", f"127.0.0.1:{port}"], port, "t")


def nginx(bench: Bench, files: dict[str, bytes]):
    port = free_port()
    (root := bench.scratch / f"nginx-{port}").mkdir()
    for name, content in files.items():
        (root / name).write_bytes(content)
    (root / "conf").write_text(NGINX.format(root=root, port=port))
    return running(bench, ["nginx", "-e", "/dev/null", "-c", root / "conf"], port)


def load(bench: Bench, server: Server, paths: list[str], clients: int = 64) -> float:
    """Requests a second, going round `paths`."""
    (script := bench.scratch / "cycle.lua").write_text(CYCLE)
    (listed := bench.scratch / "paths").write_text("\n".join(paths))
    command = ["wrk", "-t1", f"-c{clients}", "--timeout", "30s", "-s", script]
    command += ["-H", f"Authorization: Bearer {server.token}", f"http://127.0.0.1:{server.port}"]
    for seconds in (1, SECONDS):
        result = subprocess.check_output([*command, f"-d{seconds}s", "--", listed], text=True)
    if "Non-2xx" in result:
        raise RuntimeError(f"some requests failed:\n{result}")
    return float(re.findall(r"Requests/sec:\s+([\d.]+)", result)[0])


def as_tar(name: str, archive: bytes) -> bytes:
    packed = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(archive)) as files, tarfile.open(None, "w:gz", packed) as tar:
        for file in files.infolist():
            entry = tarfile.TarInfo(f"{name}/{file.filename}")
            entry.size = file.file_size
            tar.addfile(entry, files.open(file))
    return packed.getvalue()


def fill_knack(server: Server, archives: dict[str, bytes]) -> list[str]:
    """Returns the names that knack accepts."""
    accepted = []
    for name, archive in archives.items():
        try:
            server.send("PUT", f"/skills/co/{name}", as_tar(name, archive))
            accepted.append(name)
        except (RuntimeError, ConnectionError):
            continue
    return accepted


def served_archives(bench: Bench, server: Server, registry: Path | str) -> dict[str, bytes]:
    listed = bench.output("list", "--publisher", "private", "--json", "--registry", registry)
    names = [skill["id"].removeprefix("private-") for skill in json.loads(listed)]
    return {name: server.send("GET", f"{SKILLS}/private-{name}?alt=media") for name in names}


def reads(bench: Bench) -> None:
    registry = bench.published()
    with ExitStack() as stack:
        ours = stack.enter_context(skillreg(bench, registry))
        archives = served_archives(bench, ours, registry)
        names = [name for name, archive in archives.items() if 4_000 < len(archive) < 16_000]
        mean = sum(len(archives[name]) for name in names) / len(names) / 1000
        for work, suffix in (("get a skill", ""), (f"download {mean:.0f} kB", "?alt=media")):
            paths = [f"{SKILLS}/private-{name}{suffix}" for name in names]
            with nginx(bench, {str(n): ours.send("GET", it) for n, it in enumerate(paths)}) as peer:
                for clients in (64, 1):
                    theirs = load(bench, peer, [f"/{n}" for n in range(len(paths))], clients)
                    rate = load(bench, ours, paths, clients)
                    report_rate(
                        f"{work}, {len(names)} skills, {clients} at once", rate, "nginx", theirs
                    )
        if shutil.which("knack-registry"):
            peer = stack.enter_context(knack(bench))
            accepted = fill_knack(peer, {name: archives[name] for name in names})
            theirs = load(bench, peer, [f"/skills/co/{name}/archive" for name in accepted])
            report_rate(f"{work}, 64 at once", load(bench, ours, paths), "knack", theirs)


def one_by_one(server: Server, requests: list[tuple[str, str, bytes | None]]) -> list[float]:
    """The time of each request, on one connection."""
    connection, times = server.connect(), []
    headers = {
        "Authorization": f"Bearer {server.token}",
        "Content-Type": "application/json",
        "Accept": "application/json, text/event-stream",
    }
    for method, path, body in requests:
        start = time.perf_counter()
        connection.request(method, path, body, headers)
        reply = connection.getresponse()
        content = reply.read()
        times.append(time.perf_counter() - start)
        if reply.status >= 300 or content.startswith(b'{"jsonrpc') and b'"isError":true' in content:
            raise RuntimeError(f"{method} {path}: {reply.status} {content[:200]!r}")
    return times


def upload(name: str, archive: bytes) -> tuple[str, str, bytes]:
    revision = {"archiveUploadSource": {"archiveContent": base64.b64encode(archive).decode()}}
    return "POST", f"{SKILLS}?skillId={name}", json.dumps({"initialRevision": revision}).encode()


def rate_of_eight(server: Server, requests: list) -> float:
    start = time.perf_counter()
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda at: one_by_one(server, requests[at::8]), range(8)))
    return len(requests) / (time.perf_counter() - start)


def against_knack(bench: Bench) -> None:
    """Uploads and keyword search, on the real skills that both servers accept."""
    if not shutil.which("knack-registry"):
        return
    registry = bench.published()
    with skillreg(bench, registry) as ours, knack(bench) as peer:
        archives = served_archives(bench, ours, registry)
        names = fill_knack(peer, archives)
        words = sorted({word for name in names for word in name.split("-") if len(word) > 3})
        theirs = load(bench, peer, [f"/search?q={word}" for word in words])
        search = f"{SKILLS}:search?searchType=KEYWORD&searchString="
        rate = load(bench, ours, [search + word for word in words])
        report_rate(f"keyword search, {len(archives):,} skills, 64 at once", rate, "knack", theirs)
    rates = []
    for run in range(3):
        with skillreg(bench, bench.scratch / f"uploads-{run}") as ours, knack(bench) as peer:
            puts = [("PUT", f"/skills/co/{name}", as_tar(name, archives[name])) for name in names]
            posts = [upload(name, archives[name]) for name in names]
            rates.append((rate_of_eight(ours, posts), rate_of_eight(peer, puts)))
    rate, theirs = map(statistics.median, zip(*rates, strict=True))
    report_rate("upload, durable, 8 at once", rate, "knack", theirs)


@contextmanager
def busy_writer(server: Server, skill: str) -> Iterator[None]:
    """Changes one skill again and again, as fast as the server takes it."""
    done = threading.Event()

    def write() -> None:
        while not done.is_set():
            body = json.dumps({"displayName": str(time.time())}).encode()
            server.send("PATCH", f"{SKILLS}/{skill}?updateMask=displayName", body)

    with ThreadPoolExecutor(1) as pool:
        writing = pool.submit(write)
        try:
            yield
        finally:
            done.set()
        writing.result()


def intent(bench: Bench) -> None:
    tasks = [quote(catalogues.writer(bench).sentence(12)) for _ in range(220)]
    for size in (2_000, 100_000):
        registry = catalogues.registry(bench, size)
        for method in ["words", "the model"][: 2 if bench.model else 1]:
            with ExitStack() as stack:
                if method == "the model":
                    stack.enter_context(catalogues.with_model(bench, size))
                server = stack.enter_context(skillreg(bench, registry))
                requests = [("GET", f"{SKILLS}:search?searchString={task}", None) for task in tasks]
                times = one_by_one(server, requests)[20:]
                report(
                    f"search by intent with {method}, {size:,} skills, p95", percentile(times, 0.95)
                )
                report_fact("the server's peak memory for that", memory(server.process))
