"""Protection as a scikit-learn transformer."""

import zlib
from collections import Counter
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags, check_random_state
from sklearn.utils.multiclass import type_of_target
from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data

from attrveil.core.dataset import Split
from attrveil.core.form import Form
from attrveil.core.pairing import as_array, pairing_notes, warn_of
from attrveil.core.randomness import stream
from attrveil.errors import InputError, TooFewRowsError, without_options, worded_for_python
from attrveil.inputs.cohort import FIT_SHARES, cohort_of
from attrveil.inputs.drift import tally
from attrveil.inputs.frames import as_labels, as_table, is_frame
from attrveil.inputs.headers import unique_names
from attrveil.inputs.labels import LabelColumn
from attrveil.inputs.roles import Roles
from attrveil.protection.fitting import fit_request, profile_of, refuse_unsuitable
from attrveil.protection.python.arguments import Names
from attrveil.protection.request import Request
from attrveil.protection.saved import SavedProtection
from attrveil.protection.support import check_support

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
        with worded_for_python():
            request = self._request()
            table = self._table(X, reset=True)
            notes = self._fit(table, self._class_numbers(y, len(table)), request)
        self.notes_ = [without_options(note) for note in (*pairing_notes(X=X, y=y), *notes)]
        warn_of(self.notes_)
        return self

    def transform(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        with worded_for_python():
            table, protection = self._table(X, reset=False), self._protection
            if protection is None:
                return np.tile(self._prior, (len(table), 1))
            x = protection.schema.encode(table, ".", strict=True)
        warn_of(protection.drift_notes(tally(protection.schema, x)))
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

    def _request(self) -> Request:
        names = _names(self.sensitive)
        if not names or len(set(names)) < len(names) or isinstance(self.sensitive, pd.Series):
            raise InputError("sensitive must name one or more columns of X, and not hold values")
        request = Request(self.method, self.max_advantage, self.codes)
        if request.needs_attribute:
            raise InputError(
                f"{self.method} releases a whole batch with its attribute, which a transformer "
                "cannot. Use `attrveil.protect`."
            )
        return request

    def _fit(self, table: pd.DataFrame, y: pd.Series, request: Request) -> list[str]:
        """Returns the notes."""
        columns, target = list(table), unique_names([*table, "y"])[-1]
        sensitive = tuple(map(LabelColumn, _names(self.sensitive)))
        roles = Roles(sensitive, LabelColumn(target), learn_from=_names(self.learn_from))
        self._seed = check_random_state(self.random_state).randint(2**31 - 1)
        self._prior = np.bincount(y.dropna()) / y.count()
        self._protection: SavedProtection | None = None
        self._output_names = [f"p_{name}" for name in self.classes_]
        try:
            cohort = cohort_of(table.assign(**{target: y}), ".", roles, FIT_SHARES, self._seed)
            check_support(cohort, request.budget)
        except TooFewRowsError as error:
            self.certified_advantage_ = {label.name: 0.0 for label in roles.sensitive}
            return [f"{error.discreet} The output will be constant."]

        features = cohort.features(columns)
        data, profile = features.data, profile_of(cohort, features)
        refuse_unsuitable(data, request)
        fit = fit_request(data, request, self._seed)
        self._protection = SavedProtection(
            features.schema,
            roles,
            self.method,
            fit.encoder,
            data.target.names,
            profile=profile,
            own_units=request.kind.edits_features,
        )
        self._coincidence, self._calls = _coincidence(data.test), Counter[str]()
        self.certified_advantage_ = {
            name: 1.0 if cohort.repeats else bounds.certified_advantage
            for name, bounds in zip(cohort.attributes, fit.fitted.certify(fit.release), strict=True)
            if bounds.certified_advantage is not None
        }
        if fit.release.form is Form.VECTORS:
            z = self._protection.draw(data.train.x[:1], stream(self._seed))
            self._output_names = list(fit.release.output_columns(z))
        return [*cohort.caveats, *cohort.notes]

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
            raise InputError(
                "Unknown label type: y must hold classes, all words or all whole numbers"
            )
        self.classes_, index = np.unique(values, return_inverse=True)
        return pd.Series(index, known.index, "Int64").reindex(labels.index)

    def _table(self, X: Any, reset: bool) -> pd.DataFrame:
        if is_frame(X):
            if reset:  # later, columns are found by name, and the sensitive ones may be absent
                validate_data(self, X, skip_check_array=True)
            return as_table(X, "X")
        # scikit-learn's own messages for these would quote the values.
        array = as_array(X, "X")
        if array.ndim != 2:
            raise InputError("Reshape your data: X must have a row for each person, and columns")
        if len(array) and not np.iscomplexobj(array) and array.shape[1] < (2 if reset else 1):
            raise InputError(
                f"X has {array.shape[1]} feature(s) (shape={array.shape}) while a minimum of 2 is "
                "required: a sensitive column, and another to learn from."
            )
        validate_data(self, array, reset=reset, skip_check_array=True)
        names = getattr(self, "feature_names_in_", None)
        return as_table(pd.DataFrame(array, columns=names).infer_objects(), "X")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = tags.input_tags.string = True
        tags.target_tags.required = True
        return tags


def _names(given: Names) -> tuple[str, ...]:
    return tuple(map(str, np.atleast_1d(np.asarray(given, object))))


def _coincidence(rows: Split) -> float:
    """The chance that two people of one class have the same features, in the worst class."""
    hashes = pd.util.hash_pandas_object(pd.DataFrame(rows.x), index=False)
    chances = []
    for _, own in hashes.groupby(rows.a):
        copies = own.value_counts().to_numpy()
        chances.append((copies * (copies - 1)).sum() / max(1, len(own) * (len(own) - 1)))
    return float(max(chances))
