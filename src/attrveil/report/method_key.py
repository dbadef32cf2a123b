"""A line on each method, for a reader who knows none of them."""

from attrveil.report.results import Results, method_name
from attrveil.report.text_table import TextTable

KEY = {
    "norm-train": "No protection: a network that is trained for the task alone.",
    "unprotected": "No protection: the inputs themselves.",
    "pca": "The directions of most variance. It knows neither label.",
    "ppls": "A linear filter by partial least squares. λ weighs the attribute against the task.",
    "plda": "A linear filter that parts the task's classes, and not the attribute's.",
    "alt-up": "A network and its adversary take turns to learn. λ is the weight of hiding.",
    "max-ent": (
        "A network learns to leave its adversary unsure. Of the readings of its loss, “entropy” "
        "raises the adversary's entropy, “both” its error too, and “unscaled” weighs only the "
        "error by λ."
    ),
    "grl": "Gradient reversal: a network learns against its adversary. λ is the weight of hiding.",
    "ldp": "Local differential privacy: noise is added to each input.",
    "dpsgd": "Noise is added to the gradients in training, which protects the training rows.",
    "leace": "The least change to the inputs that defeats every linear attacker.",
    "fare": "The leaf of a tree that mixes the attribute's classes. It is certified.",
    "channel": (
        "attrveil's own: a randomised prediction, certified within a budget. It is a decision, "
        "or a graded score if it is given a number of codes."
    ),
    "match": "attrveil's own: a stand-in row, drawn alike for every class of the attribute.",
    "focal-entropy": "A two-stream VAE that confuses its adversary most among similar classes.",
    "entropy-vae": "The same VAE, which confuses its adversary among all classes alike.",
    "kernel-sarl": "The optimum against a linear adversary, in a kernel's features.",
    "odr": "Two latents, for the task and the attribute, that are pushed to be orthogonal.",
    "ml-vae": "A VAE whose rows of one class share a content. The rest is released.",
    "szabo": "Swaps classes between rows, and makes the mixes look real.",
    "cycle-vae": "A VAE whose released style must survive a change of class.",
    "drnet": "No one should tell whether two releases are of one class.",
    "lord": "Optimises each row's latent directly, with noise and no adversary.",
    "d2ae": "One branch distils the class, and the released one dispels it.",
}


def method_key(results: Results) -> TextTable:
    """An alias is explained by the method that it stands for. A user's class is left out."""
    aliases = {
        alias: method
        for experiment in results.study["experiments"].values()
        for alias, method in (experiment.get("aliases") or {}).items()
    }
    is_ablation = results.means.groupby("method")["ablation"].all()
    key = KEY | {
        alias: method_name(method)
        + (", with its sanitiser off." if is_ablation.get(alias) else ", with settings of its own.")
        for alias, method in aliases.items()
        if method in KEY
    }
    rows = [
        [method_name(name), key[name]] for name in results.rows["method"].unique() if name in key
    ]
    return TextTable("The methods of this study.", ["Method", "What it does"], rows, labels=2)
