"""A pretrained sentence model, frozen, as a map from texts to vectors."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import torch
from sentence_transformers import SentenceTransformer
from sentence_transformers.sentence_transformer.modules import Normalize, Pooling, Transformer
from transformers.utils.logging import disable_progress_bar

from attrveil.errors import InputError
from attrveil.networks.pretrained import LOADING, load_model


class Sentences:
    def __init__(self, folder: Path, device: torch.device, pooling_only: bool) -> None:
        """`pooling_only` is for protections of format 2, which ran only some of a model."""
        disable_progress_bar()
        try:
            # The library would give missing weights random values, and so every run other vectors.
            encoder, loading = load_model(folder)
            if pooling_only:
                self.model = SentenceTransformer(
                    modules=_as_in_format_2(folder), device=str(device)
                )
            else:
                self.model = SentenceTransformer(
                    str(folder), device=str(device), model_kwargs=dict(LOADING)
                )
        except (OSError, ValueError, ImportError, RuntimeError, KeyError, TypeError) as error:
            raise InputError(f"cannot load the model as one of texts: {error}") from error
        if encoder.main_input_name != "input_ids":
            raise InputError(f"{type(encoder).__name__} is no sentence model")
        if missing := [key for key in loading["missing_keys"] if "pooler" not in key]:
            raise InputError(f"the model lacks weights, such as {missing[0]}")
        if len(self.model.tokenizer) <= len(self.model.tokenizer.all_special_tokens):
            raise InputError("the model's folder lacks its tokenizer, such as tokenizer.json")
        self.width = int(self.model.get_embedding_dimension() or 0)
        self.most_tokens = int(self.model.max_seq_length or 0)

    def __call__(self, texts: list[str]) -> np.ndarray:
        return self.model.encode(texts, show_progress_bar=False)

    def are_cut(self, texts: list[str]) -> list[bool]:
        """Whether each text is longer than the model reads."""
        tokens = self.model.tokenizer(texts, truncation=True, max_length=self.most_tokens + 1)
        return [len(ids) > self.most_tokens for ids in tokens["input_ids"]]


def _as_in_format_2(folder: Path) -> list[torch.nn.Module]:
    """No prompt and no change of case is applied, whatever the model's files ask for."""

    def read(pattern: str) -> Any:
        return next((json.loads(path.read_bytes()) for path in folder.glob(pattern)), {})

    encoder = Transformer(str(folder), model_kwargs=dict(LOADING))
    settings = read("*_Pooling/config.json")
    usual = min(encoder.max_seq_length, 512)
    encoder.max_seq_length = read("sentence_bert_config.json").get("max_seq_length") or usual
    by_first = settings.get("pooling_mode_cls_token") or settings.get("pooling_mode") == "cls"
    pooling = Pooling(encoder.get_embedding_dimension(), "cls" if by_first else "mean")
    scaling = [Normalize() for layer in read("modules.json") if layer["type"].endswith("Normalize")]
    return [encoder, pooling, *scaling]
