"""Frozen embeddings, with small models of random weights in the Hub's layout."""

import json
import shutil

import numpy as np
import pytest
import torch
import transformers
from publishers import utkface_files, write_tar, write_tiny_model

from attrveil.data.gallery import read_dataset
from attrveil.data.model_files import obtain_model
from attrveil.errors import InputError
from attrveil.networks.pretrained import Pretrained
from attrveil.pipeline.steps import decode, download, embed, pretrained

pytestmark = pytest.mark.xdist_group("embeddings")  # transformers is slow to import

SMALL = {"hidden_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2}


def test_the_model_gets_the_pixels_that_it_was_trained_on(tmp_path):
    write_tiny_model(tmp_path)
    stated = {"image_mean": [0.1, 0.2, 0.3], "image_std": [0.5, 1, 2]}
    (tmp_path / "preprocessor_config.json").write_text(json.dumps(stated))
    x = torch.rand(2, 3, 16, 16)
    mean, scale = (torch.tensor(values).view(3, 1, 1) for values in stated.values())
    expected = transformers.AutoModel.from_pretrained(tmp_path)((x - mean) / scale).pooler_output
    assert torch.allclose(Pretrained(tmp_path, 16).eval()(2 * x - 1), expected, atol=1e-4)


def clip():
    vision = {"image_size": 16, "patch_size": 4, "intermediate_size": 8, **SMALL}
    return transformers.CLIPModel(transformers.CLIPConfig(text_config=SMALL, vision_config=vision))


@pytest.mark.parametrize(
    ("file", "kind", "settings"),
    [
        ("processor_config.json", "CLIPImageProcessor", {}),
        ("processor_config.json", "SiglipImageProcessor", {}),
        ("preprocessor_config.json", "MobileViTImageProcessor", {"do_flip_channel_order": True}),
        ("preprocessor_config.json", "CLIPImageProcessor", {"do_normalize": False}),
    ],
)
def test_the_models_own_processor_decides_its_input(tmp_path, file, kind, settings):
    model = clip().eval()
    model.save_pretrained(tmp_path)
    processor = getattr(transformers, kind)(**settings)
    stated = json.loads(processor.to_json_string())
    nested = file == "processor_config.json"
    (tmp_path / file).write_text(json.dumps({"image_processor": stated} if nested else stated))
    images = torch.randint(256, (2, 3, 16, 16), dtype=torch.uint8)
    pixels = processor(images, do_resize=False, do_center_crop=False, return_tensors="pt")
    expected = model.vision_model(pixels["pixel_values"]).pooler_output
    assert torch.allclose(Pretrained(tmp_path, 16)(images / 127.5 - 1), expected, atol=1e-3)


def test_a_model_that_masks_at_random_is_refused(tmp_path):
    config = transformers.ViTMAEConfig(image_size=16, patch_size=4, intermediate_size=8, **SMALL)
    transformers.ViTMAEModel(config).save_pretrained(tmp_path)
    with pytest.raises(InputError, match="ViTMAEModel gives one image different embeddings"):
        Pretrained(tmp_path, 16)


def vit_classifier():
    config = transformers.ViTConfig(image_size=16, patch_size=4, intermediate_size=8, **SMALL)
    return transformers.ViTForImageClassification(config)


def resnet():
    config = transformers.ResNetConfig(embedding_size=8, hidden_sizes=[32], depths=[1])
    return transformers.ResNetForImageClassification(config)


@pytest.mark.parametrize("build", [vit_classifier, resnet])
def test_no_randomly_drawn_weight_touches_an_embedding(tmp_path, build):
    build().save_pretrained(tmp_path)
    x = torch.rand(2, 3, 10, 10)
    first, second = (Pretrained(tmp_path, 24).eval()(x) for _ in range(2))
    assert first.shape == (2, 32)
    assert torch.equal(first, second)


def test_a_model_that_cannot_be_used(tmp_path):
    transformers.BertModel(transformers.BertConfig(vocab_size=9, **SMALL)).save_pretrained(tmp_path)
    with pytest.raises(InputError, match="not a model of images"):
        Pretrained(tmp_path, 16)
    (tmp_path / "model.safetensors").rename(tmp_path / "pytorch_model.bin")
    with pytest.raises(InputError, match="pickles are not loaded"):
        obtain_model(str(tmp_path), None, tmp_path / "out")
    with pytest.raises(InputError, match="is no folder"):
        obtain_model(str(tmp_path / "absent"), None, tmp_path / "out")


def test_an_interrupted_embedding_resumes_to_the_same_bits(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_tar(tmp_path / "UTKFace.tar.gz", utkface_files())
    write_tiny_model(tmp_path / "tiny")
    download.run("utkface", {}, "raw", ".", download=False)
    decode.run("utkface", 16, None, None, "raw", "images")
    pretrained.run("tiny", None, None, "model")
    shutil.rmtree("tiny")

    apply, calls, limit = embed.apply, [], np.inf

    def counted(net, x, batch):
        if len(calls) == limit:
            raise KeyboardInterrupt
        calls.append(len(x))
        return apply(net, x, batch)

    monkeypatch.setattr(embed, "PIECE", 50)
    monkeypatch.setattr(embed, "apply", counted)
    embed.run("images", "model", 16, "unbroken", "checkpoints")
    calls, limit = [], 2
    with pytest.raises(KeyboardInterrupt):
        embed.run("images", "model", 16, "resumed", "checkpoints")
    limit = np.inf
    embed.run("images", "model", 16, "resumed", "checkpoints")
    assert sum(calls) == 200, "each image once"

    images, unbroken, resumed = (
        read_dataset(tmp_path / name, "age") for name in ("images", "unbroken", "resumed")
    )
    for pixels, first, second in zip(images.splits, unbroken.splits, resumed.splits, strict=True):
        assert np.array_equal(first.x, second.x)
        assert np.array_equal(pixels.a, second.a)
    assert np.allclose(resumed.train.x.std(axis=0), 1, atol=1e-4)
