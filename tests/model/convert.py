"""Turns the small test model's safetensors into a GGUF file: python convert.py FILE."""

import json
import re
import sys
from pathlib import Path

import gguf
import numpy
from huggingface_hub import hf_hub_download

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


def fetched(name):
    return Path(hf_hub_download(MODEL, name)).read_bytes()


def convert(target):
    config, tokenizer, settings = (
        json.loads(fetched(f"{name}.json")) for name in ("config", "tokenizer", "tokenizer_config")
    )
    writer = gguf.GGUFWriter(target, "llama")
    numbers = {
        "block_count": "num_hidden_layers",
        "context_length": "max_position_embeddings",
        "embedding_length": "hidden_size",
        "feed_forward_length": "intermediate_size",
        "head_count": "num_attention_heads",
        "head_count_kv": "num_key_value_heads",
        "layer_norm_rms_eps": "rms_norm_eps",
        "rope_freq_base": "rope_theta",
        "bos_token_id": "bos_token_id",
        "eos_token_id": "eos_token_id",
    }
    for ours, theirs in numbers.items():
        getattr(writer, f"add_{ours}")(config[theirs])
    tokens = sorted(tokenizer["model"]["vocab"], key=tokenizer["model"]["vocab"].get)
    special = {token["content"] for token in tokenizer["added_tokens"]}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types([gguf.TokenType.CONTROL if token in special else gguf.TokenType.NORMAL for token in tokens])
    writer.add_token_merges(
        [each if isinstance(each, str) else " ".join(each) for each in tokenizer["model"]["merges"]]
    )
    writer.add_chat_template(settings["chat_template"])

    data, names = (
        fetched("model.safetensors"),
        gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"]),
    )
    start = 8 + int.from_bytes(data[:8], "little")
    for name, place in json.loads(data[8:start]).items():
        if name == "__metadata__":
            continue
        halves = numpy.frombuffer(data[start + place["data_offsets"][0] : start + place["data_offsets"][1]], "<u2")
        tensor = (halves.astype("<u4") << 16).view("<f4").reshape(place["shape"])  # bfloat16 is half of a float32
        if kind := re.search(r"([qk])_proj", name):  # llama.cpp pairs each head's rotary dimensions differently
            heads = config["num_attention_heads" if kind[1] == "q" else "num_key_value_heads"]
            tensor = tensor.reshape(heads, 2, -1, tensor.shape[1]).swapaxes(1, 2).reshape(tensor.shape)
        writer.add_tensor(
            names.get_name(name, try_suffixes=(".weight",)), tensor.astype("<f2") if tensor.ndim > 1 else tensor
        )
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


if __name__ == "__main__":
    convert(sys.argv[1])
