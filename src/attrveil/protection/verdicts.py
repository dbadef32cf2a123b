"""What a release's figures mean, in plain words."""

from collections.abc import Iterator
from dataclasses import replace

from attrveil.core.formatting import ceiling
from attrveil.inputs.caveats import doubt_first
from attrveil.inputs.wording import listed
from attrveil.protection.audit_verdict import details, headline
from attrveil.protection.matching import verdict as match_verdict
from attrveil.protection.outcome import Finding, Leak, Outcome, Verdict
from attrveil.protection.wording import amount

# A prediction is of use if it has this `Assessment.skill`, and this share of the unprotected one's.
LEAST_SKILL, LEAST_SHARE = 0.06, 0.2


def of_encoder(outcome: Outcome) -> Verdict:
    """The release is held to the user's budget; or else to its own, but then there is no gate."""
    absent, asked = outcome.absent_classes or {}, outcome.max_advantage
    lines = [
        f"Not certified, as these rows have none: {listed(classes)} of '{name}'."
        for name, classes in absent.items()
    ]
    lines += [*_about_release(outcome), *outcome.caveats]
    budget = outcome.fitted_max_advantage if asked is None else asked
    if budget is None:
        return Verdict(doubt_first(lines), met=None)
    found, sentence = _against_budget(outcome, budget)
    met = None if asked is None else found is Finding.WITHIN_BUDGET
    return Verdict(doubt_first([sentence, *lines]), met, found)


def _against_budget(outcome: Outcome, budget: float) -> tuple[Finding, str]:
    leaks, fitted = outcome.attributes, outcome.fitted_max_advantage
    bounds = [leak.budgeted_advantage for leak in leaks]
    attacks = [
        leak.assessment.attack.attack_advantage_given or leak.assessment.attack.attack_advantage
        for leak in leaks
    ]
    shown = max((attack.low for attack in attacks if attack), default=0)
    if outcome.people_repeat:
        return Finding.PEOPLE_REPEAT, f"These rows cannot confirm {budget:g}, as people repeat."
    if not outcome.absent_classes and all(one is not None and one <= budget for one in bounds):
        sentence = f"These rows confirm the budget of {budget:g}."
        kept = [leak.kept_with_release.advantage for leak in leaks if leak.kept_with_release]
        if any(advantage.value > budget for advantage in kept):
            sentence += " That is for the release alone. With the kept columns, it is exceeded."
        return Finding.WITHIN_BUDGET, sentence
    if shown > budget:
        sentence = f"On these rows the release leaks more than {budget:g}."
        if fitted is not None and shown > fitted:
            sentence += " Its certificate does not hold for them. Run protect on rows like these."
        return Finding.LEAKS, f"{sentence} What these rows can certify instead is below."
    if None in bounds:
        return Finding.NOT_CERTIFIED, f"No rows can confirm {budget:g} for a release of vectors."
    return Finding.TOO_FEW_ROWS, (
        f"The new rows are too few to confirm the budget of {budget:g}. They do not show that it "
        "is exceeded either, so this says nothing against the certificate."
    )


def of_protection(outcome: Outcome) -> Verdict:
    verdict = _of_use(outcome)
    lines = doubt_first([*verdict.paragraphs, *outcome.caveats])
    is_void = outcome.people_repeat and outcome.max_advantage is not None
    met: bool | None = verdict.useful and not is_void
    if met and outcome.max_advantage is None and not outcome.worst.assessment.bounds.guarantee:
        met = None  # it is of use, but was held to no budget
    found = Finding.PEOPLE_REPEAT if is_void else None
    return replace(verdict, paragraphs=lines, met=met, finding=found)


def _of_use(outcome: Outcome) -> Verdict:
    leak, lines = outcome.worst, list(_about_release(outcome))
    assert leak.before
    skill, full_skill = leak.assessment.skill, leak.before.assessment.skill
    if outcome.target:
        useless = outcome.faithfulness and skill < LEAST_SKILL
        remark = " The prediction is of next to no use." if useless else ""
        lines.append(_about_target(outcome.target, leak, leak.before) + remark)
    if outcome.neighbours_kept is not None:
        lines.append(
            f"A row keeps {outcome.neighbours_kept:.0%} of its ten nearest neighbours among the "
            "held-out rows. Only linear attackers are meant to fail on this release."
        )
    if outcome.faithfulness:
        return match_verdict.with_faithfulness(lines, outcome, outcome.faithfulness)
    if not outcome.target:
        return Verdict(lines, met=None)
    mixing = leak.assessment.bounds.mixing or 0
    if mixing > 0.1:
        lines.append(f"To meet the budget, {mixing:.0%} of rows get one constant code.")

    useful = bool(skill >= max(LEAST_SKILL, LEAST_SHARE * full_skill))
    if not useful:
        cause = "More rows or a larger --max-advantage may help."
        if full_skill < LEAST_SKILL:
            cause = "The columns hardly predict the target even unprotected."
        lines.insert(
            0,
            "The release is nearly constant or of next to no use, so no encoder was saved. "
            f"{cause}",
        )
    return Verdict(lines, met=None, useful=useful)


def _about_target(target: str, leak: Leak, before: Leak) -> str:
    """How well the target is predicted, with and without protection."""
    errors, least = leak.assessment.number_errors, before.assessment.number_errors
    if errors and least:
        return (
            f"The prediction of '{target}' is off by {amount(errors.task_error)} on average, "
            f"against {amount(least.task_error)} unprotected and "
            f"{amount(errors.task_constant_error)} for a constant guess. Its rank correlation with "
            f"the truth is {errors.task_rank_correlation:z.3f}, against "
            f"{least.task_rank_correlation:z.3f} and 0."
        )
    kept, full = leak.assessment.utility, before.assessment.utility
    assert kept
    assert full
    auc, full_auc = ((1 + one.assessment.skill) / 2 for one in (leak, before))
    return (
        f"Accuracy on '{target}' is {kept.task_accuracy:.1%}, against "
        f"{full.task_accuracy:.1%} unprotected and {leak.task_majority_accuracy:.1%} for a "
        f"constant guess. AUC is {auc:.3f}, against {full_auc:.3f} and 0.5."
    )


def _about_release(outcome: Outcome) -> Iterator[str]:
    if outcome.worst.assessment.bounds.guarantee:
        yield from match_verdict.guarantee(outcome)
        return
    for leak in outcome.attributes:
        name = f"'{leak.sensitive}'"
        if leak.certified_advantage is None:
            attacked = [headline(leak, "the release", outcome.people), *details(leak, None)]
            yield " ".join(["This release is not certified.", *attacked])
        else:
            yield _about_certificate(leak, leak.certified_advantage, outcome.given)
        if leak.before and leak.before.determining_columns:
            columns = listed(leak.before.determining_columns)
            yield f"In the data, {name} is determined by {columns}. Never share that."


def _about_certificate(leak: Leak, bound: float, given: list[str] | None) -> str:
    attack, within = leak.assessment.attack, leak.assessment.bounds.certified_advantage_given
    if given and within is not None:
        line = (
            f"With 95% confidence, among people who share their {listed(given)}, no attacker who "
            f"sees one release has an advantage above {ceiling(within)} on '{leak.sensitive}'."
        )
        if attack.attack_advantage_given:
            line += f" The attack reached {attack.attack_advantage_given.value:z.2f}."
        return (
            f"{line} Among all people, what is released gives the attack "
            f"{leak.advantage.value:z.2f}, and no attacker more than {ceiling(bound)}. The budget "
            "does not limit that, since what is given can reveal the attribute by itself."
        )
    line = (
        "With 95% confidence, no attacker who sees one release alone has an advantage above "
        f"{ceiling(bound)} on '{leak.sensitive}'. The attack reached "
        f"{leak.advantage.value:z.2f}"
    )
    if leak.before:
        line += f", and {leak.before.advantage.value:z.2f} on the unprotected columns"
    if informed := attack.attack_advantage_given_target:
        line += f". Knowing the true target too, it reached {informed.value:z.2f}"
    return f"{line}."
