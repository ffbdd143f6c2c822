"""Writes a Llama-architecture model from the Hugging Face hub as an 8-bit GGUF file: llama_gguf.py REPO OUT."""

import json
import sys
from pathlib import Path
from typing import Any

import gguf
import ml_dtypes  # noqa: F401  (teaches numpy the bfloat16 that the weights are stored in)
import numpy as np
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray
from safetensors.numpy import load_file

Json = dict[str, Any]


def settings(repo: str, name: str) -> Json:
    return json.loads(Path(hf_hub_download(repo, name)).read_text(encoding="utf-8"))


def describe_network(writer: gguf.GGUFWriter, config: Json) -> None:
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])


def describe_tokenizer(writer: gguf.GGUFWriter, tokenizer: Json, options: Json) -> None:
    numbers: dict[str, int] = tokenizer["model"]["vocab"]
    tokens = sorted(numbers, key=numbers.__getitem__)
    controls = {added["content"] for added in tokenizer["added_tokens"]}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types([gguf.TokenType.CONTROL if token in controls else gguf.TokenType.NORMAL for token in tokens])
    writer.add_token_merges(tokenizer["model"]["merges"])
    writer.add_bos_token_id(numbers[options["bos_token"]])
    writer.add_eos_token_id(numbers[options["eos_token"]])
    writer.add_add_bos_token(False)
    writer.add_chat_template(options["chat_template"])


def interleave_halves(weights: NDArray[np.float32], heads: int) -> NDArray[np.float32]:
    """llama.cpp rotates neighbouring rows of a head, where the hub's layout pairs its two halves."""
    rows = np.arange(len(weights)).reshape(heads, 2, -1)
    return weights[rows.transpose(0, 2, 1).ravel()]


def add_weights(writer: gguf.GGUFWriter, repo: str, config: Json) -> None:
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    eight_bit = gguf.GGMLQuantizationType.Q8_0
    for source, stored in load_file(hf_hub_download(repo, "model.safetensors")).items():
        name, weights = names.get_name(source, try_suffixes=[".weight"]), stored.astype(np.float32)
        if ".q_proj." in source:
            weights = interleave_halves(weights, config["num_attention_heads"])
        elif ".k_proj." in source:
            weights = interleave_halves(weights, config["num_key_value_heads"])
        if weights.ndim == 1:
            writer.add_tensor(name, weights)
        else:
            writer.add_tensor(name, gguf.quantize(weights, eight_bit), raw_dtype=eight_bit)


def convert(repo: str, target: Path) -> None:
    draft = target.with_suffix(".part")
    config = settings(repo, "config.json")
    writer = gguf.GGUFWriter(draft, "llama")
    describe_network(writer, config)
    describe_tokenizer(writer, settings(repo, "tokenizer.json"), settings(repo, "tokenizer_config.json"))
    add_weights(writer, repo, config)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    draft.replace(target)


if __name__ == "__main__":
    convert(sys.argv[1], Path(sys.argv[2]))
