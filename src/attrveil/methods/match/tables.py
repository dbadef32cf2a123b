"""Fitting the model from which a table's stand-ins are drawn."""

import numpy as np

from attrveil.core.arrays import one_hot
from attrveil.core.randomness import draw_seed
from attrveil.encoders.assignment import jittered
from attrveil.encoders.table_model import (
    EMBEDDING_GROUP,
    LEADING,
    People,
    TableModel,
    matched_traits,
)
from attrveil.methods.match.groups import means_of, small_groups
from attrveil.methods.match.space import main_directions, sample_size
from attrveil.synthesis.fitting import fit_generator
from attrveil.synthesis.generator import Generator
from attrveil.synthesis.levels import UNKNOWN, Cells

COMPONENTS = 128
EMPHASIS = 0.25  # it was chosen on validation rows


def fit_table_model(
    people: People,
    everyone: list[Cells],
    weights: np.ndarray,
    leaf_size: int,
    rng: np.random.Generator,
) -> TableModel:
    """`everyone` has the people's columns, and may have further rows whose numbers are avoided."""
    scores, embedding = people.scores, people.embedding
    # The mark of the predicted class keeps people with different predictions apart.
    marked = (
        np.hstack([one_hot(scores.argmax(1), scores.shape[1]), scores]) if scores.size else scores
    )
    score_groups, group_scores = _grouped(marked, scores, leaf_size, rng)
    embedding_groups, group_embeddings = _grouped(embedding, embedding, leaf_size, rng)
    leading = [people.given, score_groups, embedding_groups]
    generator = fit_generator(
        [*leading, *people.columns], [*leading, *everyone], weights, LEADING, leaf_size, rng
    )
    directions = _directions(generator, group_embeddings, rng)
    return TableModel(generator, group_scores, group_embeddings, directions, leaf_size)


def _grouped(
    points: np.ndarray, values: np.ndarray, size: int, rng: np.random.Generator
) -> tuple[Cells, np.ndarray]:
    """Each person's group of similar points, and each group's mean of the values."""
    of_row = np.zeros(len(points), int)
    if not points.size:
        return Cells.of_numbers(of_row, "place"), np.empty((1, 0), np.float32)
    groups = small_groups(jittered(points, rng), np.zeros(len(points), int), size)
    for place, group in enumerate(groups):
        of_row[group.members] = place
    return Cells.of_numbers(of_row, "place"), means_of(values, groups)


def _directions(
    generator: Generator, embeddings: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """They come from draws, and so hold nothing of any person that the generator does not."""
    traits = matched_traits(generator)
    width = sum(own.shape[1] for own in traits) + embeddings.shape[1]
    codes = generator.draw(np.full(sample_size(width), UNKNOWN), rng).codes
    parts = [own[codes[:, column]] for column, own in enumerate(traits, LEADING)]
    # An embedding counts as much as all the other columns together.
    weight = np.sqrt(len(traits) / (embeddings.var(axis=0, dtype=np.float64).sum() or 1))
    sample = np.hstack([*parts, weight * embeddings[codes[:, EMBEDDING_GROUP]]])
    directions = main_directions(sample, COMPONENTS, EMPHASIS, draw_seed(rng))
    directions[width - embeddings.shape[1] :] *= weight
    return directions
