"""The quick way to draw fresh noise follows the law that is certified."""

import numpy as np
import pandas as pd
import pytest
from loans import make_loans
from scipy.stats import chi2_contingency

import attrveil
from attrveil.core.randomness import stream
from attrveil.files.table import Table


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_asking_one_fold_gives_each_row_the_codes_that_asking_all_would():
    saved = attrveil.protect(make_loans(), "sex", "repaid", max_advantage=0.2, codes=8)._saved
    encoder, release, rng = saved.encoder, saved.release, stream(0)
    x = saved.schema.encode(Table(make_loans(200, seed=1)))
    cells = encoder.features(x, rng)
    x = x[np.argsort([len(set(row)) for row in cells])[-10:]]  # those whom the folds disagree on
    x = x.repeat(3000, axis=0)

    def chance_of_one_law(features):
        drawn = [release.draw(own, rng).ravel() for own in (encoder.features(x, rng), features)]
        kinds = np.concatenate([codes + 8 * np.arange(10).repeat(3000) for codes in drawn])
        return chi2_contingency(pd.crosstab(np.arange(2).repeat(len(x)), kinds)).pvalue

    assert chance_of_one_law(encoder.sampled_features(x, rng)) > 0.01
    assert chance_of_one_law(encoder.features(x, rng)[:, :1]) < 1e-6  # always the first fold
