"""Commands beside their peers, on the real skills."""

import json
import shutil
import subprocess

import catalogues
from git_host import git_host
from harness import Bench, milliseconds, report, report_fact
from serving import skillreg


def validate(bench: Bench) -> None:
    ours = bench.time([bench.program, "validate", bench.skills], may_refuse=True)
    peer = bench.time(["agnix", bench.skills], may_refuse=True) if shutil.which("agnix") else None
    report("validate, wall", ours.wall, "agnix", peer and peer.wall)
    report("validate, CPU", ours.cpu, "agnix", peer and peer.cpu)


def publish(bench: Bench) -> None:
    home = bench.scratch / "publish"
    command = [bench.program, "publish", bench.skills, "--activate", "--registry", home]
    ours = bench.time(command, lambda: shutil.rmtree(home, ignore_errors=True), may_refuse=True)
    search = [bench.program, "search", "deploy a service", "--registry", home]
    first = bench.time(search, lambda: shutil.rmtree(home / "index", ignore_errors=True))
    peer = bench.time(["tar", "czf", bench.scratch / "skills.tar.gz", bench.skills])
    report("publish into an empty registry", ours.wall, "tar czf", peer.wall)
    report(
        "the same with the first search, which makes the index",
        ours.wall + first.wall,
        "tar czf",
        peer.wall,
    )
    report("publish again, unchanged", bench.time(command, may_refuse=True).wall)


def grep(bench: Bench) -> None:
    peer = bench.time([bench.program, "validate", bench.skills], may_refuse=True)
    for what, text in (("what no file has", ["no such text"]), ("a rare word", ["-i", "Kubectl"])):
        command = [bench.program, "grep", *text, "--registry", bench.published()]
        report(f"grep {what}", bench.time(command, may_refuse=True).wall, "validate", peer.wall)


def limits(bench: Bench) -> None:
    for name, package in catalogues.at_the_limits(bench).items():
        # A child's peak memory starts at its parent's, so a small program starts it.
        command = ["time", "-f%M", "-o", bench.scratch / "peak", bench.program, "validate", package]
        wall, peak = bench.time(command).wall, int((bench.scratch / "peak").read_text()) / 1024
        report_fact(f"validate {name}", f"{milliseconds(wall)}, {peak:.0f} MB")


def install(bench: Bench) -> None:
    listed = json.loads(
        bench.output("list", "--publisher", "private", "--json", "--registry", bench.published())
    )
    names = [skill["id"] for skill in listed][:: max(len(listed) // 112, 1)][:112]
    registry = bench.scratch / "to-install"
    bench.output("copy", *names, "--to", registry, "--registry", bench.published())
    bench.output("set", "add", "all", *names, "--registry", registry)

    def clean() -> None:
        for name in (".agents", ".claude"):
            shutil.rmtree(bench.scratch / name, ignore_errors=True)
        for name in ("skillreg.lock", "skills-lock.json"):
            (bench.scratch / name).unlink(missing_ok=True)

    with skillreg(bench, registry, "--public-read") as server:
        url = f"http://127.0.0.1:{server.port}"
        for wanted, path, what in (
            (names[:1], f"skills/{names[0]}", "one skill"),
            (["--set", "all"], "sets/all", f"a set of {len(names)}"),
        ):
            add = ["skills", "add", f"{url}/{path}", "-y", "-a", "claude-code", "codex"]
            peer = bench.time(add, clean) if shutil.which("skills") else None
            ours = bench.time([bench.program, "install", *wanted, "--registry", url], clean)
            report(f"install {what}, from a server", ours.wall, "skills add", peer and peer.wall)
        report(f"sync {len(names)}, unchanged", bench.time([bench.program, "sync"]).wall)


def from_git(bench: Bench) -> None:
    """The folder that has most of the real skills, as a local repository."""
    folders = sorted(it for it in bench.skills.iterdir() if it.is_dir())
    folder = max(folders, key=lambda it: len(list(it.rglob("SKILL.md"))))
    repository, home = bench.scratch / "upstream", bench.scratch / "imported"
    shutil.copytree(folder, repository, symlinks=True)
    author = ["-c", "user.name=bench", "-c", "user.email=bench@example.com"]
    for line in ("init", "add --all", "commit --message Skills", "gc"):
        git = ["git", *author, "-C", repository, *line.split()]
        subprocess.run(git, env=bench.environment, check=True, capture_output=True)

    def clean() -> None:
        for name in (".agents", ".claude", "imported"):
            shutil.rmtree(bench.scratch / name, ignore_errors=True)
        (bench.scratch / "skills-lock.json").unlink(missing_ok=True)

    url = repository.as_uri()
    add = ["skills", "add", url, "-y", "--full-depth", "-a", "claude-code", "codex"]
    peer = bench.time(add, clean) if shutil.which("skills") else None
    command = [bench.program, "import", url, "--activate", "--registry", home]
    ours = bench.time(command, clean, may_refuse=True)
    taken = len(json.loads(bench.output("sources", "--json", "--registry", home))[0]["skills"])
    report(f"import {taken} from git", ours.wall, "skills add", peer and peer.wall)

    def pull(url: str, where: str) -> None:
        clean()
        first = [bench.program, "import", url, "--registry", home]
        subprocess.run(first, env=bench.environment, check=False, capture_output=True)
        ours = bench.time([bench.program, "pull", "--registry", home])
        peer = bench.time(["git", "ls-remote", url])
        report(f"pull, no news, {where}", ours.wall, "git ls-remote", peer.wall)

    pull(url, "from a folder")
    with git_host(bench.scratch, bench.environment) as host:
        pull(f"{host}/upstream/.git", "over HTTP")
