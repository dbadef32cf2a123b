"""The arguments and options that several commands share."""

import io
from pathlib import Path
from typing import Annotated

from typer import Argument, BadParameter, Option

from attrveil.data.model_files import IMAGE_MODEL, TEXT_MODEL


def _decimal_mark(given: str | None) -> str | None:
    if given not in (None, ".", ","):
        raise BadParameter(f"must be '.' or ',', not '{given}'")
    return given


def _encoding(given: str | None) -> str | None:
    try:
        io.TextIOWrapper(io.BytesIO(), given or "utf-8")
    except LookupError:
        raise BadParameter(f"'{given}' is no encoding of text. Try utf-8 or cp1252.") from None
    return given


def only_one(given: list[str], flag: str) -> str | None:
    """Refuse an option that is given twice. Typer would silently keep only the last."""
    if len(set(given)) > 1:
        raise BadParameter(
            f"takes one column, but was given {' and '.join(given)}", param_hint=flag
        )
    return given[0] if given else None


Data = Annotated[
    Path,
    Argument(
        exists=True,
        help="CSV or other delimited text, .xlsx, Parquet, JSON Lines, .npy, .npz, or a folder of "
        "images.",
    ),
]
Folder = Annotated[Path, Option(help="The folder to write.")]
Sensitive = Annotated[
    list[str],
    Option(
        metavar="COL", help="The column to hide, or a cut such as 'age>35'. Repeat it for several."
    ),
]
Id = Annotated[
    list[str], Option(metavar="COL", help="The column that says which rows are one person.")
]
Drop = Annotated[
    list[str], Option(metavar="COL", help="A column to leave out. Repeat it for several.")
]
Pool = Annotated[list[str], Option(metavar="COL=A,B", help="Count these sensitive classes as one.")]
LeaveOut = Annotated[
    list[str], Option(metavar="COL=A", help="Leave out the rows of this sensitive class.")
]
LabelTable = Annotated[
    Path | None,
    Option(exists=True, dir_okay=False, help="The label table of embeddings or images."),
]
Header = Annotated[
    bool | None,
    Option("--header/--no-header", help="Whether the table has one. Judged by default."),
]
Decimal = Annotated[
    str | None,
    Option(metavar=".|,", callback=_decimal_mark, help="The decimal mark. Judged by default."),
]
Encoding = Annotated[
    str | None,
    Option(
        metavar="NAME", callback=_encoding, help="Of a text file, as cp1250. Judged by default."
    ),
]
Text = Annotated[
    list[str],
    Option(metavar="COL", help="A column of text, to embed with a sentence model."),
]
Combined = Annotated[
    bool, Option("--combined", help="Also judge the combination of the sensitive columns.")
]
Embedding = Annotated[
    str | None,
    Option(
        metavar="MODEL",
        help="A model's name on the Hugging Face Hub, or its folder.  [default: "
        f"{IMAGE_MODEL} for images, {TEXT_MODEL} for --text]",
    ),
]
ImageSize = Annotated[
    int, Option(min=16, max=1024, help="For images: the side that the model gets.")
]
Key = Annotated[
    Path | None,
    Option(
        help="The secret key, for --id and for match. By default FOLDER.key, beside the folder."
    ),
]
Seed = Annotated[int, Option(min=0, help="For the split and the fit.")]
DEFAULT_SIZE = 224
