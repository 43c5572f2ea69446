"""Converts a Llama or SmolLM3 checkpoint to GGUF, one tensor in memory at a time."""

import json
import math
from contextlib import closing
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from numpy.typing import NDArray

from adapters.models.local.progress import Progress
from adapters.models.local.vocabulary import add_vocabulary, chat_template
from adapters.models.local.weights import weights_in

_Kind = gguf.GGMLQuantizationType
_ARCHITECTURES = {"llama": gguf.MODEL_ARCH.LLAMA, "smollm3": gguf.MODEL_ARCH.SMOLLM3}
_LARGE = 2_000_000_000  # weights. From here, 4 bits each cost little quality, and double the speed on a CPU


def read_config(folder: Path) -> dict[str, Any]:
    """The model's shape. Raises ValueError, with the reason, for a model that `convert` cannot take."""
    config: dict[str, Any] = json.loads((folder / "config.json").read_bytes())
    architecture = config.get("model_type", "unknown")
    if architecture not in _ARCHITECTURES:
        raise ValueError(f"its architecture is {architecture}, and only {' and '.join(_ARCHITECTURES)} are supported")
    rope = config.get("rope_scaling") or config.get("rope_parameters") or {}
    if rope.get("rope_type", rope.get("type", "default")) != "default":
        raise ValueError("it scales its rotary embeddings")
    return {"rope_theta": 10_000, "num_key_value_heads": config.get("num_attention_heads"), **config, **rope}


def convert(folder: Path, target: Path, progress: Progress) -> None:
    """Convert a checkpoint to a GGUF file.

    Raises ValueError or LookupError if the checkpoint is damaged or of another kind.
    """
    config = read_config(folder)
    weights = {name: weight for name, weight in weights_in(folder).items() if not name.endswith(".inv_freq")}
    names = gguf.get_tensor_name_map(_ARCHITECTURES[config["model_type"]], config["num_hidden_layers"])
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    is_large = sum(math.prod(weight.shape) for weight in weights.values()) >= _LARGE
    kinds = {name: _kind(name, weight.shape, is_large) for name, weight in weights.items()}

    with closing(gguf.GGUFWriter(target, config["model_type"])) as writer:
        writer.add_file_type(gguf.LlamaFileType.MOSTLY_Q4_0 if is_large else gguf.LlamaFileType.MOSTLY_Q8_0)
        _add_shape(writer, config)
        add_vocabulary(writer, folder, config["vocab_size"])
        writer.add_chat_template(chat_template(folder))
        done = total = 0
        for name, weight in weights.items():
            new_name = names.get_name(name, try_suffixes=(".weight", ".bias"))
            if not new_name:
                raise ValueError(f"it has a tensor that Llama has not, {name}")
            size = math.prod(gguf.quant_shape_to_byte_shape(weight.shape, kinds[name]))
            writer.add_tensor_info(new_name, weight.shape, np.dtype(np.float32), size, raw_dtype=kinds[name])
            total += size
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_ti_data_to_file()
        for name, weight in weights.items():
            values = weight.read()
            count = heads.get(name.split(".")[-2])
            if count:
                values = _interleave(values, count)
            packed = gguf.quantize(values, kinds[name])
            writer.write_tensor_data(packed)
            done += packed.nbytes
            progress("Converting", done, total)


def _add_shape(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    head_size = config.get("head_dim") or config["hidden_size"] // config["num_attention_heads"]
    writer.add_quantization_version(gguf.GGML_QUANT_VERSION)
    writer.add_vocab_size(config["vocab_size"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_key_length(head_size)
    writer.add_value_length(head_size)
    writer.add_rope_dimension_count(head_size)
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])


def _kind(name: str, shape: tuple[int, ...], is_large: bool) -> _Kind:
    if len(shape) == 1:
        return _Kind.F32
    # The embeddings and the output layer, which lie outside the layers, suffer most from rounding.
    kind = _Kind.Q4_0 if is_large and ".layers." in name else _Kind.Q8_0
    return _Kind.F16 if shape[-1] % gguf.GGML_QUANT_SIZES[kind][0] else kind


def _interleave(rows: NDArray[np.float32], heads: int) -> NDArray[np.float32]:
    """Reorder attention weights for llama.cpp.

    Transformers rotates a head's first half against its second; llama.cpp rotates neighbouring pairs.
    """
    return rows.reshape(heads, 2, -1, *rows.shape[1:]).swapaxes(1, 2).reshape(rows.shape)
