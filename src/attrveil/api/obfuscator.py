"""Protection as a scikit-learn transformer."""

import math
import zlib
from collections import Counter
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags, check_random_state
from sklearn.utils.multiclass import type_of_target
from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data

from attrveil.api.arguments import python_call
from attrveil.core.arrays import Form, as_array, groups_of
from attrveil.core.dataset import Split
from attrveil.core.randomness import stream
from attrveil.errors import InputError
from attrveil.files.frames import as_frame, as_labels, is_frame
from attrveil.files.headers import unique_names
from attrveil.files.table import Table
from attrveil.inputs.cohort import FIT_SHARES, cohort_of
from attrveil.inputs.digests import equal_pairs
from attrveil.inputs.drift import tally
from attrveil.notices import (
    Notice,
    RefusalError,
    TooFewRowsError,
    notice,
    unaligned,
    warn_of,
    worded,
)
from attrveil.options import ProtectOptions
from attrveil.protection.fitting.method import fit_method, fitted_fields
from attrveil.protection.fitting.support import check_support
from attrveil.protection.protect import FITTINGS
from attrveil.protection.rowwise import RowwiseProtection

Names = str | int | Sequence[str | int]
ARGUMENTS = ("sensitive", "method", "max_advantage", "codes", "learn_from")
UNLIKELY = 1e-5  # the chance that other people give the very same batch


class Obfuscator(TransformerMixin, BaseEstimator):
    """Replaces rows by a score for the target that reveals little of a sensitive column.

    With `channel`, the output has a column for each class of the target: its probability, given
    the row's random code. A method that makes vectors outputs those.

    Args:
        sensitive: a column of X, a cut of one such as "age>35", or a list of these. The columns of
            an array are called 0, 1, ... A DataFrame needs them for `fit` only.
        method: the name of one of attrveil's methods, other than `match` and `kernel-sarl`.
        max_advantage: the certified budget. `channel` and `fare` take 0.05 by default.
        codes: the number of codes.
        random_state: makes the fit and the noise repeatable. Whoever knows it can undo the noise.
        learn_from: columns to use although they are dates or counters.

    Attributes:
        classes_: the classes of the target.
        certified_advantage_: for each sensitive column, what no attacker can exceed on new rows,
            with 95% confidence. It is 1 if people repeat, and empty if the output is vectors.
        notes_: what `fit` left out, and what the certificate does not cover. Each is a warning too.

    If the rows are too few for the budget, the output is constant. `transform` warns of rows that
    are unlike the fitted ones.
    """

    def __init__(
        self,
        sensitive: Names,
        method: str = "channel",
        max_advantage: float | None = None,
        codes: int | None = None,
        random_state: int | np.random.RandomState | None = None,
        learn_from: Names = (),
    ) -> None:
        self.sensitive = sensitive
        self.method = method
        self.max_advantage = max_advantage
        self.codes = codes
        self.random_state = random_state
        self.learn_from = learn_from

    def fit(self, X: Any, y: Any) -> Self:
        with python_call(ARGUMENTS, is_long=False):
            frame = self._frame(X, reset=True)
            notices = self._fit(frame, self._class_numbers(y, len(frame)))
        self.notes_ = worded([*unaligned(X=X, y=y), *notices], ARGUMENTS)
        warn_of(self.notes_)
        return self

    def transform(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        with python_call(ARGUMENTS, is_long=False):
            frame, protection = self._frame(X, reset=False), self._protection
            if protection is None:
                return np.tile(self._prior, (len(frame), 1))
            x = protection.schema.encode(Table(frame), strict=True)
        drifts = protection.drifts(tally(protection.schema, x))
        warn_of(worded(protection.about_drift(drifts), ARGUMENTS))
        rng = self._generator(x)
        z = protection.draw(x, rng)
        if protection.release.form is Form.VECTORS:
            return protection.in_own_units(z).astype(np.float64)
        # A code's number means nothing to the next model, so it gets the code's prediction. A class
        # of the target that had no usable row is not among the protection's, and scores 0.
        scores = np.zeros((len(x), len(self.classes_)))
        scores[:, [int(name) for name in protection.targets]] = protection.release.predict(z, rng)
        return scores

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        check_is_fitted(self)
        return np.array(self._output_names, object)

    def _options(self, target: str) -> ProtectOptions:
        given = {name: getattr(self, name) for name in ARGUMENTS}
        options = ProtectOptions.of(**given, target=target, seed=self._seed, missing=())
        if len(set(options.sensitive)) < len(options.sensitive):
            raise InputError("sensitive must name one or more columns of X, and not hold values")
        if self.method in FITTINGS:
            raise RefusalError("batch_in_transformer", method=self.method)
        return options

    def _fit(self, frame: pd.DataFrame, y: pd.Series) -> list[Notice]:
        self._seed = check_random_state(self.random_state).randint(2**31 - 1)
        target = unique_names([*frame, "y"])[-1]
        options, table = self._options(target), Table(frame.assign(**{target: y}))
        self._prior = np.bincount(y.dropna()) / y.count()
        self._protection: RowwiseProtection | None = None
        self._output_names = [f"p_{name}" for name in self.classes_]
        try:
            cohort = cohort_of(table, options.roles, FIT_SHARES, self._seed)
            check_support(cohort, options)
        except TooFewRowsError as error:
            self.certified_advantage_ = dict.fromkeys(options.sensitive, 0.0)
            return [error.notice, notice("output_constant")]

        features = cohort.features(list(frame))
        data, fit = features.data, fit_method(features.data, options)
        self._protection = RowwiseProtection(**fitted_fields(cohort, features, fit, options))
        self._coincidence, self._calls = _coincidence(data.test), Counter[str]()
        self.certified_advantage_ = {
            name: 1.0 if cohort.people_repeat else bounds.certified_advantage
            for name, bounds in zip(cohort.attributes, fit.fitted.certify(fit.release), strict=True)
            if bounds.certified_advantage is not None
        }
        if fit.release.form is Form.VECTORS:
            z = self._protection.draw(data.train.x[:1], stream(self._seed))
            self._output_names = list(fit.release.output_columns(z))
        return cohort.notices

    def _generator(self, x: np.ndarray) -> np.random.Generator:
        """With a seed, the same batch gets the same noise, unless it could be other people's.

        People with equal rows must not get equal noise. A batch that small gets new noise at each
        call, so that only the whole sequence of calls repeats.
        """
        if self.random_state is None:
            return np.random.default_rng()
        if self._coincidence ** len(x) < UNLIKELY:
            return stream(self._seed, zlib.crc32(x.tobytes()))
        self._calls["small"] += 1
        return stream(self._seed, zlib.crc32(x.tobytes()), self._calls["small"])

    def _class_numbers(self, y: Any, rows: int) -> pd.Series:
        """Sets `classes_`, and returns each row's place there. A missing class stays missing."""
        if y is None:
            raise InputError("Obfuscator requires y to be passed, but the target y is None")
        labels = as_labels(y, "y", rows)
        column_or_1d(np.empty(as_array(y, "y").shape), warn=True)  # scikit-learn's usual warning
        known = labels.dropna().infer_objects()
        is_text = known.map(type).eq(str).all()
        values = known.to_numpy(object if is_text else None)
        is_numbers = values.dtype.kind in "biuf" and np.isfinite(values).all()
        if known.empty or not (is_text or (is_numbers and type_of_target(values) != "continuous")):
            raise RefusalError("target_has_no_classes")
        self.classes_, index = np.unique(values, return_inverse=True)
        return pd.Series(index, known.index, "Int64").reindex(labels.index)

    def _frame(self, X: Any, reset: bool) -> pd.DataFrame:
        if is_frame(X):
            if reset:  # later, columns are found by name, and the sensitive ones may be absent
                validate_data(self, X, skip_check_array=True)
            return as_frame(X, "X")
        # scikit-learn's own messages for these would quote the values.
        array = as_array(X, "X")
        if array.ndim != 2:
            raise InputError("Reshape your data: X must have a row for each person, and columns")
        if len(array) and not np.iscomplexobj(array) and array.shape[1] < (2 if reset else 1):
            raise RefusalError("too_few_features", width=array.shape[1], rows=len(array))
        validate_data(self, array, reset=reset, skip_check_array=True)
        names = getattr(self, "feature_names_in_", None)
        return as_frame(pd.DataFrame(array, columns=names).infer_objects(), "X")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = tags.input_tags.string = True
        tags.target_tags.required = True
        return tags


def _coincidence(rows: Split) -> float:
    """The chance that two people of one class have the same features, in the worst class."""
    hashes = Table(pd.DataFrame(rows.x)).row_hashes()
    classes = (hashes[own] for own in groups_of(rows.a))
    return max(equal_pairs(own) / max(1, math.comb(len(own), 2)) for own in classes)
