"""The people whose class can be named almost surely, which an average advantage does not show."""

from collections.abc import Iterator
from itertools import islice

import numpy as np
from scipy import sparse

from attrveil.auditing.features import Features
from attrveil.auditing.sample import Sample
from attrveil.certificates.intervals import lower_limit
from attrveil.core.dataset import Dataset
from attrveil.evaluation.candidates import Candidate
from attrveil.findings.outcome import Exposure, ShortRule

PRECISION = 0.95  # the lower confidence limit that a claim must reach on held-out people
COMMONEST = 0.8  # a class with a larger share is nearly that sure without any reading
TRIES = 5  # claims that are tested for each class, by rules and by the attackers each
DELTA = 0.05 / TRIES
FEWEST_SEEN = 180  # people in a claim. Half are held out, and 90 in a row give that lower limit.
AIMS = 0.96, 0.97, 0.98, 0.99, 1.0  # the precision on validation rows of the attackers' claims
MOST_CLUES, PAIRED = 60, 20
LEAST_NEW = 0.2  # a further rule must be new for this share of the people whom it names


def exposures(
    candidates: list[Candidate], features: Features, sample: Sample, data: Dataset
) -> list[Exposure]:
    """`data` is the sample's, for one attribute. Counts are scaled to the whole file."""
    rows = np.concatenate([sample.training_people, sample.held_out_people])
    met, texts, columns = _conditions(features, sample, rows)
    a, trains = sample.classes_of(data)[rows], np.arange(len(rows)) < len(sample.training_people)
    scale, found = sample.all_people / len(rows), []
    for index, name in enumerate(data.attribute.names):
        member = a == index
        if member.mean() > COMMONEST:
            continue
        rules, named = [], np.zeros(len(a), bool)
        for parts, claimed in _rules(met, member, trains):
            named |= claimed
            held_out = member[claimed & ~trains]
            rules.append(
                ShortRule(
                    rule=" and ".join(texts[part] for part in parts),
                    columns=list(dict.fromkeys(columns[part] for part in parts)),
                    people=round(scale * (claimed & member).sum()),
                    precision=float(held_out.mean()),
                    precision_low=_precision_low(held_out),
                )
            )
        by_attackers = _share_named(candidates, data, index) * sample.all_people
        if people := round(max(scale * (named & member).sum(), by_attackers)):
            found.append(Exposure(name, min(people, round(scale * member.sum())), rules))
    return sorted(found, key=lambda exposure: -exposure.people)


def _conditions(
    features: Features, sample: Sample, rows: np.ndarray
) -> tuple[sparse.csc_array, list[str], list[str]]:
    """Whether any row of each person meets each condition, with its text and its column."""
    # A column that shows no sign by itself may be the other half of a rule.
    own_values = (block.reading for block in features.blocks if not block.reading.aspect)
    readings = list(dict.fromkeys([*islice(features.signs, MOST_CLUES // 2), *own_values]))
    # Of two conditions that name the same people, the earlier is chosen.
    readings = sorted(readings[:MOST_CLUES], key=lambda reading: len(reading.aspect) > 0)
    theirs = sample.rows_of_people[sample.people[rows]]
    met, texts, columns = [sparse.csc_array((len(rows), 0), dtype=bool)], [], []
    for reading in readings:
        if conditions := reading.conditions():
            met.append(sparse.csc_array(theirs @ conditions.met > 0))
            texts += conditions.texts
            columns += [reading.column] * len(conditions.texts)
    return sparse.hstack(met, format="csc"), texts, columns


def _rules(
    met: sparse.csc_array, member: np.ndarray, trains: np.ndarray
) -> Iterator[tuple[list[int], np.ndarray]]:
    """Rules of one or two conditions, found on training people and confirmed on the others.

    Each comes with the people whom it claims.
    """
    taught, right = met[np.flatnonzero(trains)].astype(np.float32), member[trains]
    claims, hits = taught.sum(axis=0), right.astype(np.float32) @ taught
    # The first of a pair is among the conditions that are the most revealing, or the surest.
    gains = (hits - claims * right.mean()) / np.sqrt(claims + 1)
    best = [np.argsort(-merit, kind="stable")[:PAIRED] for merit in (gains, hits / (claims + 10))]
    firsts = np.unique(best)
    # A column for each of those, after one for a rule of a single condition.
    beside = np.column_stack([np.ones(len(right), np.float32), taught[:, firsts].toarray()])

    def counts(among: np.ndarray) -> np.ndarray:
        """How many of these training people each rule claims, by its second and first part."""
        return taught.T @ (beside * among[:, None])

    claims, hits = counts(np.ones(len(right), bool)), counts(right)
    # Having been picked from very many, a rule needs a margin if it is to be confirmed.
    open_rules = hits >= np.maximum(0.975 * claims, 60)
    unnamed, shortness = right.copy(), np.array([1, *[0.8] * len(firsts)])
    for attempt in range(TRIES):
        new = counts(unnamed) if attempt else hits
        open_rules &= new >= np.maximum(LEAST_NEW * hits, 30)
        if not open_rules.any():
            return
        last, first = np.unravel_index(np.argmax(open_rules * new * shortness), hits.shape)
        open_rules[last, first] = False
        parts = sorted([int(last), int(firsts[first - 1])] if first else [int(last)])
        claimed = met[:, parts].toarray().all(axis=1)
        if _precision_low(member[claimed & ~trains]) >= PRECISION:
            unnamed &= ~claimed[trains]
            yield parts, claimed


def _share_named(candidates: list[Candidate], data: Dataset, index: int) -> float:
    """The share of all people whom the best attacker rightly names as of this class."""
    shares = [0.0]
    for aim in AIMS:
        reaches = [
            _reach(c.validation[:, index], data.validation.a == index, aim) for c in candidates
        ]
        best = max(range(len(candidates)), key=lambda place: reaches[place][0])
        right = data.test.a[candidates[best].test()[:, index] >= reaches[best][1]] == index
        if _precision_low(right) >= PRECISION:
            shares.append(right.sum() / len(data.test))
    return max(shares)


def _reach(scores: np.ndarray, member: np.ndarray, aim: float) -> tuple[int, float]:
    """The most people that a threshold names with this precision, and that threshold."""
    values, index = np.unique(-scores, return_inverse=True)
    claims, hits = np.bincount(index).cumsum(), np.bincount(index, member).cumsum()
    precise = np.flatnonzero(hits >= aim * claims)
    if not len(precise):
        return 0, np.inf
    # A threshold that reaches down among people who are merely likely adds little but errors.
    last = precise[np.argmax(hits[precise] - 2 * (claims - hits)[precise])]
    return int(hits[last]), float(-values[last])


def _precision_low(right: np.ndarray) -> float:
    return float(lower_limit(right.sum(), len(right), DELTA))
