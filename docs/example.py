"""Write two months of made-up clients, in which height and job give away sex."""

import numpy as np
import pandas as pd

rng, people = np.random.default_rng(0), 8500
female, income = rng.random(people) < 0.5, rng.normal(50, 12, people).round(1)
is_nurse = rng.random(people) < np.where(female, 0.5, 0.1)
clients = {
    "client": 1000 + rng.permutation(people),
    "sex": np.where(female, "F", "M"),
    "height": rng.normal(178 - 13 * female, 6).round().astype(int),
    "job": np.where(is_nurse, "nurse", rng.choice(["clerk", "driver"], people)),
    "income": income,
    "repaid": np.where(rng.logistic(income / 5 - 9) > 0, "yes", "no"),
}
pd.DataFrame(clients)[:8000].to_csv("january.csv", index=False)
pd.DataFrame(clients)[500:].to_csv("february.csv", index=False)
