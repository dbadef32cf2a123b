"""Each command's options, for the command line, for Python and for a file of options.

This imports little, so that a mistake is refused at once.
"""

from collections.abc import Iterable, Mapping
from numbers import Real
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Self

import yaml
from pydantic import AfterValidator, BeforeValidator, Field, ValidationError

from attrveil.core.settings import problem_in, validated
from attrveil.core.target import SingleLabel, Target
from attrveil.data.model_files import IMAGE_MODEL, TEXT_MODEL
from attrveil.errors import InputError, located, unknown
from attrveil.files.options import FileOptions
from attrveil.files.yaml_files import read_yaml
from attrveil.methods.registry import METHODS, find_method
from attrveil.notices import RefusalError

if TYPE_CHECKING:
    from attrveil.inputs.roles import Roles
    from attrveil.methods.base import Method

FORMAT_VERSION = 1  # of a file of options
# These cannot be in that file. A label table, for one, would mislabel the rows of the next run.
OF_ONE_RUN = {"out", "encoder", "force", "labels", "allow_leak", "renew"}
# "None" is not among these, as it is a true answer about a religion or a disability.
UNKNOWN_CLASSES = (
    *(
        "NA",
        "N/A",
        "#N/A",
        "n.a.",
        "<NA>",
        "NaN",
        "null",
        "\\N",
        "?",
        "-",
        ".",
        "unknown",
        "missing",
    ),
    *("not stated", "not specified", "unspecified", "undisclosed", "prefer not to say"),
)
USUAL_BUDGETS = 0.05, 0.1, 0.2  # the page shows what each of these would give


def _names(given: Any) -> list[str]:
    are_several = isinstance(given, Iterable) and not isinstance(given, str | Mapping)
    names = list(given) if are_several else [given]
    if any(isinstance(name, Mapping | bool) for name in names):
        raise ValueError("must be text or a list of texts. In YAML, quote words such as 'no'")
    return [str(name) for name in names]


def _rules(given: Any) -> list[str]:
    if isinstance(given, Mapping):
        raise ValueError("must be text such as 'race=B,C', or a list of such texts")
    return _names(given)


def _one_name(given: Any) -> str | None:
    names = list(dict.fromkeys(_names(given)))
    if len(names) > 1:
        raise ValueError(f"takes one column, but was given {' and '.join(names)}")
    return names[0] if names else None


def _settings(given: Any) -> Any:
    if not isinstance(given, list):
        return given
    try:
        return {key: yaml.safe_load(value) for key, value in (one.split("=", 1) for one in given)}
    except (ValueError, AttributeError, yaml.YAMLError):
        raise ValueError(f"needs KEY=VALUE, not {' '.join(map(str, given))}") from None


def _advantage(given: Any) -> Any:
    if not (isinstance(given, Real) and 0 <= float(given) <= 1):
        raise ValueError(f"must be a number, at least 0 and at most 1, such as 0.05, not {given!r}")
    return given


Names = Annotated[tuple[str, ...], BeforeValidator(_names), "COL"]
Rules = Annotated[tuple[str, ...], BeforeValidator(_rules), "COL=A,B"]
Values = Annotated[tuple[str, ...], BeforeValidator(_names), "VALUE"]
Name = Annotated[str | None, BeforeValidator(_one_name), "COL"]
MethodSettings = Annotated[dict[str, Any], BeforeValidator(_settings), "KEY=VALUE"]
Advantage = Annotated[float | None, BeforeValidator(_advantage)]
KeyFile = Annotated[Path | None, AfterValidator(Path.expanduser)]
KEY = "The secret key, for an id and for match. By default FOLDER.key, beside the folder."


class Options(FileOptions):
    never_from_a_file: ClassVar[tuple[str, ...]] = ()

    id: Name = Field(None, description="The column that says which rows are one person.")

    @classmethod
    def of(cls, options: Path | str | None = None, **given: Any) -> Self:
        """`options` names a file of them. Whatever else is given, and is not None, overrules it."""
        saved = cls._read(Path(options).expanduser()) if options else {}
        given = {key: value for key, value in given.items() if value is not None}
        try:
            found = cls.model_validate(saved | given)
        except ValidationError as errors:
            error = errors.errors()[0]
            raise RefusalError("bad_option", place=error["loc"], why=problem_in(error)) from None
        found.refuse_contradictions()
        return found

    def refuse_contradictions(self) -> None:
        pass

    @classmethod
    def _read(cls, path: Path) -> dict[str, Any]:
        """One file serves all the commands, and each takes the options that it has."""
        saved = {str(key).replace("-", "_"): value for key, value in read_yaml(path).items()}
        known = {*ProtectOptions.model_fields, *ApplyOptions.model_fields} - OF_ONE_RUN
        with located(path):
            if str(saved.pop("version", FORMAT_VERSION)) != str(FORMAT_VERSION):
                raise InputError(f"this attrveil reads version {FORMAT_VERSION}. Upgrade attrveil.")
            if misplaced := saved.keys() & OF_ONE_RUN:
                raise RefusalError("option_of_one_run", name=min(misplaced))
            if strange := saved.keys() - known:
                raise unknown("option", strange.pop(), known)
            taken = cls.model_fields.keys() - cls.never_from_a_file
            own = {key: value for key, value in saved.items() if key in taken and value is not None}
            validated(cls, own)
        return own


class AuditOptions(Options):
    sensitive: Names = Field((), description="The column to hide, or a cut such as 'age>35/60'.")
    target: Name = Field(None, description="The column to predict: classes, a number, or a cut.")
    max_advantage: Advantage = Field(
        None, description="Exit with 3 unless the leak is within this."
    )
    drop: Names = Field((), description="A column to leave out.")
    combined: bool = Field(False, description="Also judge the sensitive columns' combination.")
    pool: Rules = Field((), description="Count these sensitive classes as one.")
    leave_out: Rules = Field((), description="Leave out the rows of these sensitive classes.")
    text: Names = Field((), description="A column of text, to embed with a sentence model.")
    embedding: Annotated[str | None, BeforeValidator(str)] = Field(
        None,
        description="A model's name on the Hugging Face Hub, or its folder. By default "
        f"{IMAGE_MODEL} for images, and {TEXT_MODEL} for text.",
    )
    image_size: int = Field(224, ge=16, le=1024, description="Of the model's input; 224 if unset.")
    seed: int = Field(0, ge=0, description="For the split and the fit, not the noise; 0 if unset.")

    @property
    def roles(self) -> "Roles":
        from attrveil.inputs.roles import Roles, roles_of

        return roles_of(
            **self.model_dump(include={*Roles.__annotations__, "pool", "leave_out", "missing"})
        )


class ProtectOptions(AuditOptions):
    max_advantage: Advantage = Field(
        None, description="The certified budget; 0.05 for channel and fare."
    )
    method: str | None = Field(None, description="By default channel with a target, or else match.")
    codes: int | None = Field(
        None,
        ge=2,
        le=256,
        description="Levels of the score; by default twice the target's classes, or 8.",
    )
    set: MethodSettings = Field({}, description="A setting of the method.")
    release: str | None = Field(None, description="For a VAE: sample, the default, or mean.")
    given: Names = Field(
        (),
        description="A column, or a cut, that the attacker knows. The release adds nothing to it.",
    )
    keep: Names = Field((), description="A column that apply may write too. Its leak is measured.")
    learn_from: Names = Field((), description="Use this column though it is a date or a counter.")
    categorical: Names = Field((), description="A column whose numbers are codes, and no amounts.")
    missing: Values = Field(
        UNKNOWN_CLASSES,
        description="What stands for an unknown class; by default NA, ?, unknown and the like.",
    )
    key: KeyFile = Field(None, description=KEY)

    @property
    def method_name(self) -> str:
        return self.method or ("channel" if self.target else "match")

    @property
    def kind(self) -> type["Method"]:
        # A saved folder cannot name code to run, so it could not open a method of the user's own.
        if self.method_name not in METHODS:
            raise unknown("method", self.method_name, METHODS)
        return find_method(self.method_name)

    @property
    def budget(self) -> float | None:
        return self.kind.budget_for(self.max_advantage)

    @property
    def budgets(self) -> list[float]:
        return sorted({self.budget, *USUAL_BUDGETS}) if self.budget else []

    @property
    def chosen_release(self) -> str:
        """Empty if the method has no choice of releases."""
        return self.release or next(iter(self.kind.release_choices), "")

    def build(self, target: Target) -> "Method":
        """The method, set up for such a target."""
        implied = self.kind.settings_to_protect(self.budgets, self.codes, target)
        with located(self.method_name):
            return validated(self.kind, implied | self.set)

    def refuse_contradictions(self) -> None:
        kind, name = self.kind, self.method_name
        if not self.sensitive:
            raise RefusalError("no_sensitive")
        for option in kind.options_refused():  # but `apply` may always keep the id
            if getattr(self, option) and (option, self.keep) != ("keep", (self.id,)):
                raise RefusalError("option_refused", method=name, name=option)
        if self.release and self.release not in kind.release_choices:
            raise unknown(f"release of {name}", self.release, kind.release_choices)
        if "target_weight" in self.set and not self.target:
            raise RefusalError("option_refused", method=name, name="target_weight")
        if self.max_advantage == 0 and kind.budget_for(1):
            raise RefusalError("no_budget", method=name)
        if taken := {"max_advantage", "max_accuracy", "codes", "given"} & self.set.keys():
            raise InputError(f"{taken.pop()} cannot be given as a setting of the method")
        if not self.target and (kind.needs_target or self.budget or self.codes):
            raise RefusalError("no_target", method=name, always=kind.needs_target)
        if self.build(SingleLabel(("no", "yes"))).keeps_rows:
            raise InputError(f"{name} stores training rows in its encoder, so it cannot protect")


class ApplyOptions(Options):
    never_from_a_file = ("seed",)  # there it is protect's, and is no secret

    keep: Names = Field((), description="Also write this column, which protect was told of.")
    shuffle: bool = Field(False, description="Write the rows in a random order.")
    pseudonyms: bool = Field(False, description="Write a keyed digest of each id, and not the id.")
    renew: bool = Field(False, description="Draw afresh, even for people who were released before.")
    allow_leak: bool = Field(False, description="Write the release even if it is found to leak.")
    key: KeyFile = Field(None, description=KEY)
    seed: int | None = Field(
        None,
        ge=0,
        description="Repeatable noise, for tests only: whoever knows it can undo the noise.",
    )
