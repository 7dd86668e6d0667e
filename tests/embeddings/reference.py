#!/usr/bin/env python3
"""Writes reference.jsonl: the tokens and vectors that sentence-transformers gives a few texts.

Each argument is NAME=MODEL, a model's name in skillreg and its repository or folder.
"""

import json
import sys
from pathlib import Path

import torch
from sentence_transformers import SentenceTransformer

MAX_TOKENS = 192
SHORTENED = {"multilingual-large": 384}
# The last is longer than a local layer's reach, and is cut.
TEXTS = [
    "kubectl",
    "The build takes for ever, and I don't know why!",
    "会議の議事録を書いて · ¿Dónde está el cafe\u0301? 🙂\n\tx  y",
    " ".join(f"Step {number}: check the release, then note what changed." for number in range(30)),
]


def main() -> None:
    lines = []
    for name, place in (argument.split("=") for argument in sys.argv[1:]):
        model = SentenceTransformer(place, model_kwargs={"dtype": torch.float32})
        model.max_seq_length = MAX_TOKENS
        for text in TEXTS:
            tokens = model.tokenizer(text, truncation=True, max_length=MAX_TOKENS)["input_ids"]
            vector = model.encode(text)[: SHORTENED.get(name)]
            parts = (vector / abs(vector).max() * 127).round().astype("int8").tobytes().hex()
            line = {"model": name, "text": text, "tokens": tokens, "vector": parts}
            lines.append(json.dumps(line, ensure_ascii=False) + "\n")
    Path(__file__).with_name("reference.jsonl").write_text("".join(lines))


if __name__ == "__main__":
    main()
