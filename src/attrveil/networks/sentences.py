"""A pretrained sentence model, frozen, as a map from texts to vectors.

It reads the layout in which the sentence-transformers library saves a model. A plain text encoder
gives the mean of its tokens.
"""

import json
from pathlib import Path
from typing import Any

import numpy as np
import torch

from attrveil.errors import InputError
from attrveil.networks.pretrained import load_model

BATCH, MOST_TOKENS = 32, 512
LAYERS = {"Transformer", "Pooling", "Normalize"}
POOLINGS = {"pooling_mode_mean_tokens": "mean", "pooling_mode_cls_token": "cls"}


class Sentences:
    def __init__(self, folder: Path, device: torch.device) -> None:
        from transformers import AutoTokenizer
        from transformers.utils.logging import disable_progress_bar

        disable_progress_bar()
        try:
            self.tokenizer = AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
            model, loading = load_model(folder)
        except (OSError, ValueError, ImportError, RuntimeError, KeyError) as error:
            raise InputError(f"cannot load the model as one of texts: {error}") from error
        name = type(model).__name__
        if model.main_input_name != "input_ids" or model.config.is_encoder_decoder:
            raise InputError(f"{name} is no sentence model")
        if len(self.tokenizer) <= len(self.tokenizer.all_special_tokens):
            raise InputError("the model's folder lacks its tokenizer, such as tokenizer.json")
        if self.tokenizer.pad_token is None:
            raise InputError(f"{name} is no sentence model, as it has no token for padding")
        if missing := [key for key in loading["missing_keys"] if "pooler" not in key]:
            raise InputError(f"the model lacks weights, such as {missing[0]}")
        self.model, self.width = model.eval().to(device), int(model.config.hidden_size)
        self.pooling, self.normalises = _layers(folder)
        usual = min(self.tokenizer.model_max_length, MOST_TOKENS)
        settings = _read(folder / "sentence_bert_config.json", {})
        self.most_tokens: int = settings.get("max_seq_length") or usual

    @torch.no_grad()
    def __call__(self, texts: list[str]) -> np.ndarray:
        parts = []
        for start in range(0, len(texts), BATCH):
            inputs = self.tokenizer(
                texts[start : start + BATCH],
                padding=True,
                truncation=True,
                max_length=self.most_tokens,
                return_tensors="pt",
            ).to(self.model.device)
            tokens, mask = (
                self.model(**inputs).last_hidden_state,
                inputs["attention_mask"][..., None],
            )
            mean = (tokens * mask).sum(dim=1) / mask.sum(dim=1).clamp(min=1)
            parts.append(tokens[:, 0] if self.pooling == "cls" else mean)
        vectors = torch.cat(parts)
        return (
            (torch.nn.functional.normalize(vectors) if self.normalises else vectors).cpu().numpy()
        )

    def are_cut(self, texts: list[str]) -> np.ndarray:
        """Whether each text is longer than the model reads."""
        tokens = self.tokenizer(texts, truncation=True, max_length=self.most_tokens + 1)
        return np.array([len(ids) > self.most_tokens for ids in tokens["input_ids"]])


def _layers(folder: Path) -> tuple[str, bool]:
    """How the tokens are pooled, and whether the vector is then scaled to length 1."""
    layers = {
        layer["type"].rpartition(".")[2]: Path(layer["path"]).name
        for layer in _read(folder / "modules.json", [])
    }
    if others := layers.keys() - LAYERS:
        raise InputError(f"the model has a {others.pop()} layer, which attrveil cannot run")
    chosen = ["mean"]
    if "Pooling" in layers:
        settings = _read(folder / layers["Pooling"] / "config.json", {})
        flags = [name for name, on in settings.items() if name.startswith("pooling_mode_") and on]
        chosen = [POOLINGS.get(name, name) for name in flags] or [settings.get("pooling_mode")]
    if chosen not in (["mean"], ["cls"]):
        raise InputError("the model must pool by the mean of its tokens, or by the first token")
    return chosen[0], "Normalize" in layers


def _read(path: Path, default: Any) -> Any:
    return json.loads(path.read_bytes()) if path.exists() else default
