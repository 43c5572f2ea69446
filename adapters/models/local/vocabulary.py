"""Carries a Hugging Face tokenizer and its chat template over to GGUF."""

import json
from pathlib import Path
from typing import Any

import gguf

# llama.cpp knows the ways of splitting text by name. A wrong one would run, and quietly give worse answers.
_SPLITTERS = {("Digits", "ByteLevel"): "smollm", ("ByteLevel",): "gpt-2"}
_PATTERNS = {
    r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n]*"
    r"|\s*[\r\n]+|\s+(?!\S)|\s+": "smaug-bpe"
}


def add_vocabulary(writer: gguf.GGUFWriter, folder: Path, size: int) -> None:
    tokenizer = json.loads((folder / "tokenizer.json").read_bytes())
    options = json.loads((folder / "tokenizer_config.json").read_bytes())
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(_splitter(tokenizer))

    tokens = [f"[PAD{number}]" for number in range(size)]
    kinds = [gguf.TokenType.UNUSED] * size
    for token, number in tokenizer["model"]["vocab"].items():
        tokens[number] = token
        kinds[number] = gguf.TokenType.NORMAL
    for added in tokenizer.get("added_tokens", ()):
        tokens[added["id"]] = added["content"]
        kinds[added["id"]] = gguf.TokenType.CONTROL if added["special"] else gguf.TokenType.USER_DEFINED
    writer.add_token_list(tokens)
    writer.add_token_types(kinds)
    writer.add_token_merges([m if isinstance(m, str) else " ".join(m) for m in tokenizer["model"]["merges"]])

    for name, add in (("bos_token", writer.add_bos_token_id), ("eos_token", writer.add_eos_token_id)):
        token = options.get(name)
        if token:
            add(tokens.index(token if isinstance(token, str) else token["content"]))
    writer.add_add_bos_token(bool(options.get("add_bos_token")))


def chat_template(folder: Path) -> str:
    options = json.loads((folder / "tokenizer_config.json").read_bytes())
    separate = folder / "chat_template.jinja"
    template = separate.read_text("utf-8") if separate.exists() else options.get("chat_template")
    if not template:
        raise ValueError("it has no chat template, so it is not a chat model")
    if not isinstance(template, str):  # several, by name
        template = {each["name"]: each["template"] for each in template}["default"]
    return str(template)


def _splitter(tokenizer: dict[str, Any]) -> str:
    splitter = tokenizer.get("pre_tokenizer") or {}
    steps = splitter.get("pretokenizers", [splitter])
    kinds = tuple(step.get("type", "") for step in steps)
    name = _PATTERNS.get(steps[0]["pattern"].get("Regex")) if kinds == ("Split", "ByteLevel") else _SPLITTERS.get(kinds)
    if tokenizer["model"]["type"] != "BPE" or not name:
        raise ValueError("its tokenizer is not a plain byte-level BPE")
    return name
