"""Downloads a small Llama-shaped model and rewrites it as GGUF: to_gguf.py MODEL FILE.

It runs in an environment of its own, because the product needs none of these libraries.
"""

import json
import sys
from pathlib import Path

import gguf
import ml_dtypes  # noqa: F401  Teaches NumPy the bfloat16 that the weights are stored in.
from huggingface_hub import hf_hub_download
from safetensors.numpy import load_file

model, target = sys.argv[1:]
config, tokenizer, chat = (
    json.loads(Path(hf_hub_download(model, name)).read_bytes())
    for name in ("config.json", "tokenizer.json", "tokenizer_config.json")
)
layers, width = config["num_hidden_layers"], config["hidden_size"]
heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}

out = gguf.GGUFWriter(target, "llama")
out.add_block_count(layers)
out.add_context_length(config["max_position_embeddings"])
out.add_embedding_length(width)
out.add_feed_forward_length(config["intermediate_size"])
out.add_head_count(heads["q_proj"])
out.add_head_count_kv(heads["k_proj"])
out.add_layer_norm_rms_eps(config["rms_norm_eps"])
out.add_rope_freq_base(config["rope_theta"])

ids, merges = tokenizer["model"]["vocab"], tokenizer["model"]["merges"]
tokens = sorted(ids, key=ids.get)
special = {token["content"] for token in tokenizer["added_tokens"]}
out.add_tokenizer_model("gpt2")
out.add_tokenizer_pre("smollm")
out.add_token_list(tokens)
out.add_token_types(
    [gguf.TokenType.CONTROL if token in special else gguf.TokenType.NORMAL for token in tokens]
)
out.add_token_merges([pair if isinstance(pair, str) else " ".join(pair) for pair in merges])
out.add_bos_token_id(config["bos_token_id"])
out.add_eos_token_id(config["eos_token_id"])
out.add_add_bos_token(False)
out.add_chat_template(chat["chat_template"])

names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, layers)
for name, stored in load_file(hf_hub_download(model, "model.safetensors")).items():
    weights, renamed = stored.astype("float32"), names.get_name(name, try_suffixes=(".weight",))
    if count := heads.get(name.split(".")[-2]):
        # llama.cpp rotates neighbouring pairs, where the original rotates the halves of a head.
        weights = weights.reshape(count, 2, -1, width).swapaxes(1, 2).reshape(weights.shape)
    if weights.ndim == 1:
        out.add_tensor(renamed, weights)
    else:
        eight_bit = gguf.GGMLQuantizationType.Q8_0
        out.add_tensor(renamed, gguf.quantize(weights, eight_bit), raw_dtype=eight_bit)

out.write_header_to_file()
out.write_kv_data_to_file()
out.write_tensors_to_file()
out.close()
