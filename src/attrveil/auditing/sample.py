"""The people who are examined, with all of their rows."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy import sparse

from attrveil.core.attribute import Attribute
from attrveil.core.dataset import Dataset, RowLimits, Split
from attrveil.core.randomness import stream
from attrveil.core.target import NO_TARGET
from attrveil.files.table import Table
from attrveil.inputs.cohort import Cohort
from attrveil.inputs.people import first_rows

FOLDS = 5
HELD_OUT = -1


@dataclass(frozen=True)
class Sample:
    table: Table
    data: Dataset  # whose one feature is each row's place in `table`
    people: np.ndarray  # each row's person, numbered from 0
    folds: np.ndarray  # each row's fold among the training people, or HELD_OUT
    all_people: int  # in the whole file
    seed: int

    @classmethod
    def of(cls, cohort: Cohort, limits: RowLimits, seed: int) -> Self:
        data = cohort.labelled(np.arange(len(cohort.table))).head(limits)
        judged = np.concatenate([data.validation.x, data.test.x])
        their_rows = np.flatnonzero(np.isin(cohort.people, cohort.people[judged]))
        rows = np.union1d(data.train.x, their_rows)
        data = data.map(lambda places: np.searchsorted(rows, places))
        people = np.unique(cohort.people[rows], return_inverse=True)[1]
        folds = np.full(len(rows), HELD_OUT)
        fold_of_person = stream(seed, "folds").permutation(people.max() + 1) % FOLDS
        folds[data.train.x] = fold_of_person[people[data.train.x]]
        all_people = int(cohort.people.max()) + 1
        return cls(cohort.table.take(rows), data, people, folds, all_people, seed)

    @classmethod
    def of_people(cls, table: Table, a: np.ndarray, attribute: Attribute, share: float) -> Self:
        """For a table with one row a person, of whom that share train and the rest are tested."""
        people = np.arange(len(table))
        train, test = np.split(stream(0, "split").permutation(people), [int(share * len(people))])
        folds, rows = np.full(len(people), HELD_OUT), Split(people, 0 * a, a)
        folds[train] = np.arange(len(train)) % FOLDS
        data = Dataset(rows.take(train), rows.take(test[:0]), rows.take(test), NO_TARGET, attribute)
        return cls(table, data, people, folds, len(people), 0)

    @property
    def has_several_rows(self) -> bool:
        return bool(self.people.max() + 1 < len(self.people))

    @cached_property
    def training_people(self) -> np.ndarray:
        """One row of each person who trains."""
        rows = self.data.train.x
        return rows[first_rows(self.people[rows])]

    @cached_property
    def held_out_people(self) -> np.ndarray:
        return np.concatenate([self.data.validation.x, self.data.test.x])

    @cached_property
    def rows_of_people(self) -> sparse.csr_array:
        """A row for each person, with a 1 for each of their rows."""
        ones, rows = np.ones(len(self.people), np.float32), np.arange(len(self.people))
        return sparse.csr_array((ones, (self.people, rows)))

    @cached_property
    def row_counts(self) -> np.ndarray:
        """For each row, how many its person has."""
        return np.bincount(self.people)[self.people]

    def person_means(self, x: np.ndarray) -> np.ndarray:
        """For each row, the mean of its person's rows."""
        return ((self.rows_of_people @ x)[self.people].T / self.row_counts).T

    def classes_of(self, data: Dataset) -> np.ndarray:
        """Each row's class in one attribute's `data`. A held-out person's further rows get 0."""
        a = np.zeros(len(self.table), int)
        for split in data.splits:
            a[split.x] = split.a
        return a
