"""Made-up skills, in the words of the real ones, and registries of them."""

import functools
import hashlib
import io
import random
import re
import shutil
import sqlite3
import zipfile
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import accumulate
from pathlib import Path

from harness import Bench


class Writer:
    """Draws words as often as the real skills use them."""

    def __init__(self, skills: Path) -> None:
        texts = (file.read_text(errors="ignore") for file in sorted(skills.rglob("SKILL.md")))
        counts = Counter(word for text in texts for word in re.findall(r"\b[a-z]{2,14}\b", text))
        self.words, self.weights = list(counts), list(accumulate(counts.values()))
        self.random = random.Random(2027)

    def sentence(self, length: int) -> str:
        return " ".join(self.random.choices(self.words, cum_weights=self.weights, k=length))

    def body(self, words: int) -> str:
        shapes = ["## {}\n", "{}.\n", "- {}", "1. **{}**", "```sh\n{}\n```", "{}.\n", "{}.\n"]
        return "\n".join(
            self.random.choice(shapes).format(self.sentence(12)) for _ in range(words // 12 + 1)
        )

    def skill(self, folder: Path, words: int | None = None) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        description = f"Does {self.sentence(self.random.randint(10, 50))}."
        body = self.body(words or min(int(self.random.lognormvariate(6, 0.8)), 20_000))
        (folder / "SKILL.md").write_text(
            f"---\nname: {folder.name}\ndescription: {description}\n---\n{body}\n"
        )
        for number in range(self.random.choice([0] * 9 + [3])):
            (folder / f"reference-{number}.md").write_text(self.body(400))


_writer = functools.cache(Writer)


def writer(bench: Bench) -> Writer:
    return _writer(bench.skills)


def registry(bench: Bench, size: int) -> Path:
    """An indexed registry that serves `size` skills. `veteran` among them has up to 1,000 revisions."""
    place = bench.kept / f"registry-{size}"
    if not place.exists():
        sources, made = bench.scratch / "sources", writer(bench)
        for start in range(1, size, 10_000):
            for number in range(start, min(start + 10_000, size)):
                made.skill(sources / f"{'-'.join(made.random.sample(made.words, 2))}-{number}")
            bench.output(
                "publish", sources, "--activate", "--label", f"batch={start}", "--registry", place
            )
            shutil.rmtree(sources)
        for _ in range(min(size // 10, 1000)):
            made.skill(sources / "veteran", 600)
            bench.output("publish", sources, "--activate", "--registry", place)
        shutil.rmtree(sources)
        bench.output("admin", "reindex", "--registry", place)
    return place


def ids(place: Path) -> list[str]:
    with closing(sqlite3.connect(place / "registry.db")) as database:
        return [
            row[0]
            for row in database.execute("SELECT id FROM skills WHERE scope <> '' ORDER BY id")
        ]


def vector_key(name: str, archive: bytes) -> int:
    """That of a made-up skill under the English model. If it is wrong, the vector is made for real."""
    text = zipfile.ZipFile(io.BytesIO(archive)).read("SKILL.md").decode()
    markup = r"(?sm)\A.*?description: |^---$|```.*?```|^(## |- |1\. )|\*\*"
    embedded = f"{name.replace('-', ' ')}. {' '.join(re.sub(markup, '', text).split())}"[:1200]
    return 1 << 56 | int.from_bytes(hashlib.sha256(embedded.encode()).digest()[:8], "little") >> 8


@contextmanager
def with_model(bench: Bench, size: int) -> Iterator[None]:
    """Installs the model for a while. Each skill gets a random vector, which takes as long to compare as a true one."""
    with closing(sqlite3.connect(registry(bench, size) / "registry.db")) as database, database:
        query = """SELECT substr(skills.id, 9), bytes FROM skills
            JOIN revisions ON revisions.scope = skills.scope AND skill = skills.id
                AND revisions.id = default_revision
            JOIN archives USING (sha256) WHERE skills.scope <> ''"""
        rows = [(vector_key(*row), random.randbytes(384)) for row in database.execute(query)]
        database.executemany("INSERT OR IGNORE INTO vectors VALUES (?, 1, ?)", rows)
    bench.environment["SKILLREG_HOME"] = str(bench.scratch / "with-model")
    try:
        bench.output("model", "install", "--from", bench.model, "--registry", registry(bench, size))
        yield
    finally:
        del bench.environment["SKILLREG_HOME"]


def at_the_limits(bench: Bench) -> dict[str, Path]:
    folder, made = bench.scratch / "limits", writer(bench)
    packages = {
        "10,000 files": folder / "many",
        "500,000 characters": folder / "long",
        "10 MB of noise": folder / "heavy",
    }
    for package in packages.values():
        made.skill(package, 100)
    for number in range(9_990):
        (folder / "many" / f"{number}.md").write_text(made.sentence(20))
    (folder / "long/SKILL.md").write_text(
        f"---\nname: long\ndescription: Long.\n---\n{made.body(100_000)[:499_000]}"
    )
    (folder / "heavy/noise").write_bytes(made.random.randbytes(10_400_000))
    with zipfile.ZipFile(folder / "vast.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.write(folder / "heavy/SKILL.md", "SKILL.md")
        with archive.open("data", "w") as data:
            for _ in range(499):
                data.write(made.random.randbytes(12_000).ljust(1 << 20, b"\0"))
    return packages | {"499 MB unpacked": folder / "vast.zip"}
