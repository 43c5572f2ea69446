"""Made-up embedding models. To each, the words of one group mean the same, and other words mean nothing in common."""

import json
import re
import zlib
from contextlib import asynccontextmanager
from dataclasses import dataclass, field

import numpy as np
from aiohttp import web
from aiohttp.test_utils import TestServer
from safetensors.numpy import save_file
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers

SIZE = 128
UNKNOWN_WEIGHT = 0.2


def _direction(word):
    return np.random.default_rng(zlib.crc32(word.encode())).normal(size=SIZE).astype(np.float32)


def tiny_model(folder, groups):
    """Writes a BERT as it would be published, whose one layer changes nothing."""
    from bot.retrieval.meaning.space import UNRELATED

    groups = [["[UNK]"], *groups, *([word] for word in sorted(set(re.findall(r"\w+", " ".join(UNRELATED).lower()))))]
    meanings = {word: _direction(group[0]) for group in reversed(groups) for word in group}
    meanings["[UNK]"] = np.zeros(SIZE, np.float32)
    tokenizer = Tokenizer(models.WordLevel({word: n for n, word in enumerate(meanings)}, unk_token="[UNK]"))
    tokenizer.normalizer = normalizers.Lowercase()
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    weights = {
        "embeddings.word_embeddings.weight": np.stack(list(meanings.values())),
        "embeddings.position_embeddings.weight": np.zeros((64, SIZE)),
        "embeddings.token_type_embeddings.weight": np.zeros((2, SIZE)),
    }
    for name in ("embeddings", "encoder.layer.0.attention.output", "encoder.layer.0.output"):
        weights |= {f"{name}.LayerNorm.weight": np.ones(SIZE), f"{name}.LayerNorm.bias": np.zeros(SIZE)}
    attention = [f"attention.{part}" for part in ("self.query", "self.key", "self.value", "output.dense")]
    for name in (f"encoder.layer.0.{part}" for part in (*attention, "intermediate.dense", "output.dense")):
        weights |= {f"{name}.weight": np.zeros((SIZE, SIZE)), f"{name}.bias": np.zeros(SIZE)}
    config = {"model_type": "bert", "num_hidden_layers": 1, "num_attention_heads": 2, "hidden_size": SIZE}
    folder.mkdir()
    (folder / "config.json").write_text(json.dumps(config | {"layer_norm_eps": 1e-6, "max_position_embeddings": 64}))
    save_file({name: array.astype(np.float32) for name, array in weights.items()}, folder / "model.safetensors")
    tokenizer.save(str(folder / "tokenizer.json"))
    return folder


@dataclass
class EmbeddingServer:
    """A loopback server of embeddings, in OpenAI's format."""

    groups: list
    url: str = ""
    status: int = 200
    texts: list = field(default_factory=list)  # all that it was sent

    def vector(self, text):
        heads = {word: group[0] for group in self.groups for word in group}
        words = re.findall(r"\w+", text.lower())
        parts = [_direction(heads[word]) if word in heads else UNKNOWN_WEIGHT * _direction(word) for word in words]
        return sum(parts, np.zeros(SIZE)).tolist()

    async def answer(self, request):
        texts = (await request.json())["input"]
        self.texts += texts
        data = [{"index": n, "embedding": self.vector(text)} for n, text in enumerate(texts)]
        return web.json_response({"data": data[::-1]}, status=self.status)


@asynccontextmanager
async def embedding_server(groups):
    server = EmbeddingServer(groups)
    app = web.Application()
    app.router.add_post("/v1/embeddings", server.answer)
    async with TestServer(app) as running:
        server.url = str(running.make_url("/v1"))
        yield server
