"""What an audit's figures mean, in plain words. A failed attack is never called safe."""

from collections.abc import Iterator
from typing import Any

from attrveil.report.tables import ceiling

Figures = dict[str, Any]
LEAST_GAIN, LEAST_SHARE = 0.03, 0.2  # of AUC over a constant guess; and of the unprotected gain


def leak_verdict(found: Figures, subject: str, unexamined: list[str]) -> Iterator[str]:
    name, accuracy = f"'{found['sensitive']}'", _interval(found, "attack_accuracy", ".1%")
    floors = f"always guessing the largest group gives {found['majority_accuracy']:.1%}"
    if found.get("task_only_accuracy") is not None:
        floors += f", and guessing from the predicted target {found['task_only_accuracy']:.1%}"
    leaks = (
        found["attack_advantage_low"] > 0
        or found["attack_accuracy_low"] > found["majority_accuracy"]
    )
    if leaks:
        yield f"{name} can be guessed from {subject}."
    else:
        yield f"No attacker read {name} from {subject}. That is no proof of safety."
    yield (
        f"The best attacker is right for {accuracy} of people; {floors}. Its advantage is "
        f"{_interval(found, 'attack_advantage', '.2f')} in telling '{found['exposed_class']}' from "
        "the rest, where 0 is blind and 1 is certain."
    )
    if exact := [column["column"] for column in found.get("columns", []) if column["determines"]]:
        yield f"{name} is determined by {_listed(exact)}."
    elif leaks and found.get("columns"):
        told = ", ".join(f"'{c['column']}' ({c['advantage']:.2f})" for c in found["columns"][:3])
        yield f"The columns that give away the most by themselves: {told}."
    elif leaks and "columns" in found:
        yield "No column gives it away by itself; a combination does."
    if found["too_few_rows"]:
        yield f"There are too few rows to judge {_listed(found['too_few_rows'])}."
    if unexamined:
        yield f"Not examined in full, and perhaps revealing: {_listed(unexamined)}."


def of_audit(result: Figures) -> Figures:
    unexamined, budget = result["unexamined_columns"], result["max_advantage"]
    lines = [
        " ".join(leak_verdict(found, "the other columns", unexamined))
        for found in result["attributes"]
    ]
    if budget is None:
        return {"verdict": lines, "met": None}
    met = all(
        f["attack_advantage_high"] <= budget and not f["too_few_rows"] for f in result["attributes"]
    )
    if met and unexamined:
        met = False
        lines.append(
            f"Nothing is shown about {_listed(unexamined)}. --drop what will not be shared."
        )
    elif met:
        lines.append(f"The attack stayed within {budget:g}. A better attacker might not.")
    elif any(found["attack_advantage"] > budget for found in result["attributes"]):
        lines.append(f"The attack exceeded the largest advantage, {budget:g}.")
    else:
        lines.append(f"There are too few rows to show that the attack stays within {budget:g}.")
    return {"verdict": lines, "met": met}


def of_encoder(result: Figures) -> Figures:
    lines, budget = list(_release(result)), result["max_advantage"]
    met = budget and all(f.get("certified_advantage", 2) <= budget for f in result["attributes"])
    for name, classes in result["absent_classes"].items():
        lines.insert(0, f"Not certified, as these rows have none: {_listed(classes)} of '{name}'.")
        met = budget and False
    if budget and not met:
        lines.insert(0, f"These rows do not certify the release at {budget:g}.")
    return {"verdict": lines, "met": met}


def of_protection(result: Figures) -> Figures:
    before = result["before"]
    gain, full_gain = ((figures["task_auc"] or 0.5) - 0.5 for figures in (result, before))
    useful = gain >= max(LEAST_GAIN, LEAST_SHARE * full_gain)
    lines = list(_release(result))
    lines.append(
        f"Accuracy on '{result['target']}' is {result['task_accuracy']:.1%}, against "
        f"{before['task_accuracy']:.1%} unprotected and {result['task_majority_accuracy']:.1%} for "
        f"a constant guess. AUC is {gain + 0.5:.3f}, against {full_gain + 0.5:.3f} and 0.5."
    )
    if result.get("mixing", 0) > 0.1:
        lines.append(f"To meet the budget, {result['mixing']:.0%} of rows get one constant code.")
    if not useful:
        cause = "More rows or a larger --max-advantage may help."
        if full_gain < LEAST_GAIN:
            cause = "The columns hardly predict the target even unprotected."
        lines.insert(
            0,
            "The release is nearly constant or of next to no use, so no encoder was saved. "
            f"{cause}",
        )
    return {"verdict": lines, "met": useful}


def _release(result: Figures) -> Iterator[str]:
    for found in result["attributes"]:
        name = f"'{found['sensitive']}'"
        if "certified_advantage" not in found:
            yield "This release is not certified. " + " ".join(
                leak_verdict(found, "the release", [])
            )
        else:
            line = (
                "With 95% confidence, no attacker who sees one release alone has an advantage "
                f"above {ceiling(found['certified_advantage'])} on {name}. Ours reached "
                f"{found['attack_advantage']:.2f}"
            )
            if before := found.get("before"):
                line += f", and {before['attack_advantage']:.2f} on the unprotected columns"
            if (informed := found.get("attack_advantage_given_target")) is not None:
                line += f". Knowing the true target too, it reached {informed:.2f}"
            yield f"{line}."
        if exact := [
            c["column"] for c in found.get("before", {}).get("columns", []) if c["determines"]
        ]:
            yield f"In the data, {name} is determined by {_listed(exact)}. Never share that."
        if both := found.get("kept_with_release"):
            yield (
                f"The certificate does not cover the kept columns, {_listed(result['kept'])}. With "
                f"them, the attack's advantage on {name} is "
                f"{_interval(both, 'attack_advantage', '.2f')}; "
                f"they alone give {found['kept_alone']['attack_advantage']:.2f}."
            )
    for name, classes in result["not_certified"].items():
        yield f"Not certified: the rows whose '{name}' is {_listed(classes)}."


def _interval(found: Figures, name: str, form: str) -> str:
    middle, low, high = (format(found[name + end], form) for end in ("", "_low", "_high"))
    return f"{middle} (95% interval {low} to {high})"


def _listed(names: list[str]) -> str:
    return ", ".join(f"'{name}'" for name in names)
