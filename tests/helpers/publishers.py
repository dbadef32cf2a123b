"""Small image sets in their publishers' formats, quirks included. The pictures are digits."""

import io
import json
import struct
import tarfile
import zipfile

import numpy as np
from PIL import Image
from sklearn.datasets import load_digits

DIGITS = load_digits()
ODD_NAMES = ["24_0_1_20170116220224657 .jpg.chip.jpg", "44_1_4_20170116235150272.pg.chip.jpg"]
BAD_NAME, BROKEN = "39_1_20170116174525125.jpg.chip.jpg", "30_0_0_broken.jpg.chip.jpg"


def picture(index, size=(16, 16), tint=0):
    """Digit number `index`, with `tint` added to its red."""
    grey = np.asarray(Image.fromarray((DIGITS.images[index] * 11).astype(np.uint8)).resize(size))
    return np.stack([grey + tint, grey, grey], axis=2).astype(np.uint8)


def jpeg(pixels):
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, "JPEG", quality=95)
    return file.getvalue()


def write_tar(path, files):
    path.parent.mkdir(parents=True, exist_ok=True)
    with tarfile.open(path, "w:gz") as tar:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            tar.addfile(member, io.BytesIO(content))


def write_zip(path, files):
    path.parent.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)


def write_folder(path, files):
    for name, content in files.items():
        (path / name).parent.mkdir(parents=True, exist_ok=True)
        (path / name).write_bytes(content)


def utkface_files(count=200):
    """Gender is whether the digit is 5 or more, and a race other than 0 shows as red.

    `count` files are usable. The last fifth repeat the first fifth's content under other names.
    """
    files = {}
    for index in range(count - len(ODD_NAMES)):
        source = index % (count * 4 // 5)
        age, gender, race = 34 + source % 3, int(DIGITS.target[source] >= 5), source % 5
        name = f"{age}_{gender}_{race}_2017{index:013}.jpg.chip.jpg"
        files[name] = jpeg(picture(source, tint=60 * (race > 0)))
    files |= {name: jpeg(picture(-1 - i)) for i, name in enumerate([*ODD_NAMES, BAD_NAME])}
    files[BROKEN] = files[BAD_NAME][:300]
    return {f"UTKFace/{name}": content for name, content in files.items()}


def python_2_pickle(value):
    """Byte for byte as Python 2 and its NumPy wrote them."""

    def dump(item):
        if isinstance(item, dict):
            return b"}(" + b"".join(dump(k) + dump(v) for k, v in item.items()) + b"u"
        if isinstance(item, list):
            return b"](" + b"".join(map(dump, item)) + b"e"
        if isinstance(item, np.ndarray):
            return (
                b"cnumpy.core.multiarray\n_reconstruct\ncnumpy\nndarray\nK\x00\x85U\x01b\x87R(K\x01"
                + b"".join(map(dump, item.shape))
                + b"\x86cnumpy\ndtype\nU\x02u1K\x00K\x01\x87R"
                + b"(K\x03U\x01|NNNJ\xff\xff\xff\xffJ\xff\xff\xff\xffK\x00tb\x89"
                + dump(item.tobytes())
                + b"tb"
            )
        if isinstance(item, int):
            return b"J" + struct.pack("<i", item)
        raw = item.encode() if isinstance(item, str) else item
        return b"T" + struct.pack("<i", len(raw)) + raw

    return b"\x80\x02" + dump(value) + b"."


def cifar_parts(train=100, test=30):
    """The fine class is the digit, and the superclass is its half."""

    def part(rows):
        pixels = np.stack([picture(row, (32, 32), tint=50) for row in rows])
        return {
            "filenames": [f"{row}.png" for row in rows],
            "fine_labels": DIGITS.target[rows].tolist(),
            "coarse_labels": (DIGITS.target[rows] // 2).tolist(),
            "data": pixels.transpose(0, 3, 1, 2).reshape(len(rows), -1),
        }

    meta = {
        "fine_label_names": [f"digit_{digit}" for digit in range(10)],
        "coarse_label_names": [f"pair_{pair}" for pair in range(5)],
    }
    rows = np.arange(train + test)
    return {"meta": meta, "train": part(rows[:train]), "test": part(rows[train:])}


def cifar_files(parts, dumps=python_2_pickle):
    files = {f"cifar-100-python/{name}": dumps(part) for name, part in parts.items()}
    return files | {"cifar-100-python/file.txt~": b""}


def celeba_files(count=150):
    """The identity is the digit. The label files also list images that the archive lacks."""
    digits = DIGITS.target[: count + 20]
    names = [f"{row + 1:06}.jpg" for row in range(len(digits))]
    attributes = [str(len(names)), "Odd High_Digit Has_Loop "] + [
        name + "".join(f" {1 if true else -1:2}" for true in (d % 2, d >= 5, d in (0, 6, 8, 9)))
        for name, d in zip(names, digits, strict=True)
    ]
    identities = [f"{name} {1000 + d}" for name, d in zip(names, digits, strict=True)]
    labels = {"list_attr_celeba.txt": attributes, "identity_CelebA.txt": identities}
    return (
        {name: ("\r\n".join(lines) + "\r\n").encode() for name, lines in labels.items()},
        {f"img_align_celeba/{names[r]}": jpeg(picture(r, (18, 22))) for r in range(count)},
    )


def write_celeba(folder, count=150):
    labels, images = celeba_files(count)
    write_folder(folder, labels)
    write_zip(folder / "img_align_celeba.zip", images)


def write_tiny_model(folder):
    """A DINOv2 with random weights, saved as the Hub has it."""
    import torch
    from transformers import Dinov2Config, Dinov2Model

    torch.manual_seed(0)
    sizes = {"hidden_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2}
    Dinov2Model(Dinov2Config(image_size=16, patch_size=4, **sizes)).save_pretrained(folder)


WORDS = ["he", "she", "alone", "friends", *"abcdefghijklmnopqrst"]


def write_sentence_model(folder):
    """A BERT with random weights, saved as sentence-transformers saves one."""
    import torch
    from transformers import BertConfig, BertModel, BertTokenizer

    torch.manual_seed(0)
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *WORDS]
    sizes = {"hidden_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2}
    config = BertConfig(vocab_size=len(tokens), intermediate_size=64, **sizes)
    BertModel(config).save_pretrained(folder)
    BertTokenizer({token: n for n, token in enumerate(tokens)}).save_pretrained(folder)
    layers = {"Transformer": "", "Pooling": "1_Pooling", "Normalize": "2_Normalize"}
    files = {
        "modules.json": [
            {"type": f"sentence_transformers.models.{n}", "path": path, "name": n}
            for n, path in layers.items()
        ],
        "1_Pooling/config.json": {"word_embedding_dimension": 32, "pooling_mode_mean_tokens": True},
        "sentence_bert_config.json": {"max_seq_length": 16},
    }
    write_folder(folder, {name: json.dumps(value).encode() for name, value in files.items()})
