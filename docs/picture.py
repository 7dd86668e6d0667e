#!/usr/bin/env python3
"""Draws assets/tui.svg from the release binary, as it runs in tmux."""

import html
import os
import re
import subprocess
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PROGRAM = ROOT / "target/release/skillreg"
COLUMNS, ROWS, CELL, LINE = 112, 27, 8.4, 17
PAPER, INK = "#1b1d22", "#d8dae0"
COLOURS = ["#000", "#f07178", "#7ec98f", "#e5c07b", "#6fa8f5", "#c792ea", "#5fc9d8", INK]

SKILLS = {
    "code-review": "Reviews a change for faults and for style.",
    "database-migration": "Plans a schema change that can be rolled back.",
    "flaky-tests": "Finds out why a test fails only sometimes.",
    "incident-triage": "Sorts an alert by severity and names its owner. Use when a pager fires.",
    "release-notes": "Writes the notes for a release from its merged changes.",
    "weekly-report": "Sums up the week.",
}
BODY = """# Incident triage

1. Read the alert and the **last deploy**.
2. Find the owner:

```sh
grep -w "$SERVICE" owners.txt  # one team a line
```

| Severity | When | Page |
|---|---|---|
| 1 | Users are affected | at once |
| 2 | A backup has failed | in the morning |
"""


def capture(home: Path) -> str:
    environment = os.environ | {"SKILLREG_HOME": str(home), "LANG": "C.UTF-8"}

    def run(*command: str | Path) -> str:
        return subprocess.check_output(command, env=environment, cwd=home, text=True)

    def publish(name: str, more: str, *options: str) -> None:
        (home / name).mkdir(exist_ok=True)
        front = f"---\nname: {name}\ndescription: {SKILLS[name]}\nlicense: Apache-2.0\n---\n"
        (home / name / "SKILL.md").write_text(front + BODY + more)
        run(PROGRAM, "publish", name, *options)

    for name in SKILLS:
        publish(name, "", "--activate")
    publish("incident-triage", "\nThen write it down.", "--activate")
    publish("incident-triage", "\nThen write it up.")
    run(PROGRAM, "deprecate", "weekly-report")
    run(PROGRAM, "disable", "flaky-tests")
    tmux = ["tmux", "-u", "-S", home / "socket"]
    run(*tmux, "new-session", "-d", "-x", str(COLUMNS), "-y", str(ROWS), PROGRAM)
    try:
        time.sleep(0.5)
        run(*tmux, "send-keys", "jjj")
        time.sleep(0.5)
        return run(*tmux, "capture-pane", "-p", "-e", "-N")
    finally:
        run(*tmux, "kill-server")


def restyle(style: dict[int, str], codes: str) -> None:
    """`style` is keyed by the code that sets each attribute."""
    for code in map(int, re.sub(r"38;5;(\d)", r"3\1", codes or "0").split(";")):
        if code == 0:
            style.clear()
        elif 30 <= code <= 37:
            style[30] = COLOURS[code - 30]
        elif code < 10:
            style[code] = ""
        for ended in {22: (1, 2), 39: (30,)}.get(code, (code - 20,) if 20 < code < 30 else ()):
            style.pop(ended, None)


def draw(screen: str) -> str:
    shapes, style = [], {}
    for row, line in enumerate(screen.splitlines()):
        column, y = 1, (row + 0.5) * LINE
        for codes, text in re.findall(r"\x1b\[([\d;]*)m|([^\x1b]+)", line):
            if not text:
                restyle(style, codes)
                continue
            colour = style.get(30, INK)
            if 7 in style:
                shapes.append(
                    f'<rect x="{column * CELL:.1f}" y="{y}" width="{len(text) * CELL:.1f}" height="{LINE}" fill="{colour}"/>'
                )
            looks = ' font-weight="bold"' * (1 in style) + ' opacity=".6"' * (2 in style)
            for word in re.finditer(r"\S+", text):
                place = f'x="{(column + word.start()) * CELL:.1f}" y="{y + 13}" textLength="{len(word[0]) * CELL:.1f}"'
                shapes.append(
                    f'<text {place} fill="{PAPER if 7 in style else colour}"{looks}>{html.escape(word[0])}</text>'
                )
            column += len(text)
    box = f'viewBox="0 0 {(COLUMNS + 2) * CELL:.0f} {(ROWS + 1) * LINE}"'
    font = 'font-family="DejaVu Sans Mono, Menlo, Consolas, monospace" font-size="14"'
    paper = f'<rect width="100%" height="100%" rx="8" fill="{PAPER}"/>'
    return "\n".join(
        [f'<svg xmlns="http://www.w3.org/2000/svg" {box} {font}>', paper, *shapes, "</svg>\n"]
    )


with tempfile.TemporaryDirectory() as scratch:
    (ROOT / "assets/tui.svg").write_text(draw(capture(Path(scratch))))
