"""What a release's figures mean."""

from collections.abc import Iterable, Iterator

from attrveil.findings.audit_verdict import of_attack
from attrveil.findings.outcome import Faithfulness, Finding, Leak, Outcome, Verdict
from attrveil.inputs.labels import CUT
from attrveil.notices import CAVEATS, Gravity, Notice, among, notice

# A prediction is of use if it has this `Assessment.skill`, and this share of the unprotected one's.
LEAST_SKILL, LEAST_SHARE = 0.06, 0.2
LEAST_LIKENESS = 0.2  # of stand-ins that are of use
NOTABLE_MIXING, NOTABLE_DISTANCE = 0.1, 0.05


def of_protection(outcome: Outcome) -> Verdict:
    leak, said, useful = outcome.worst, list(_about_release(outcome)), True
    assert leak.before
    skill, full_skill = leak.assessment.skill, leak.before.assessment.skill
    if outcome.target:
        said.append(_about_target(outcome.target, leak, leak.before))
    if outcome.neighbours_kept is not None:
        said.append(notice("neighbours_kept", share=outcome.neighbours_kept))
    if (mixing := leak.assessment.bounds.mixing or 0) > NOTABLE_MIXING:
        said.append(notice("mixing", share=mixing))
    if outcome.faithfulness:
        said += _about_stand_ins(outcome, outcome.faithfulness)
        if not (useful := outcome.faithfulness.likeness >= LEAST_LIKENESS):
            said.insert(0, notice("useless_stand_ins"))
    elif outcome.target and not (
        useful := bool(skill >= max(LEAST_SKILL, LEAST_SHARE * full_skill))
    ):
        said.insert(0, notice("useless_score", unpredictable=full_skill < LEAST_SKILL))

    # An exact guarantee meets any budget, but it does not cover what the given columns reveal.
    bound, budget = (
        max(one.certified_advantage or 0 for one in outcome.attributes),
        outcome.max_advantage,
    )
    if leak.assessment.bounds.guarantee and budget is not None and bound > budget:
        said.insert(
            0, notice("given_over_budget", *outcome.given or (), bound=bound, budget=budget)
        )
        return Verdict(_with_caveats(said, outcome), False, Finding.NOT_CERTIFIED, False, True)

    promise = 0 if leak.assessment.bounds.guarantee else outcome.max_advantage
    is_void = outcome.people_repeat and promise is not None
    if kept_over := promise is not None and _with_kept(outcome) > promise:
        said.insert(0, notice("kept_over_budget", *outcome.kept, budget=promise))
    met: bool | None = useful and not is_void and not kept_over
    if met and promise is None:
        met = None  # it is of use, but was held to no budget
    found = Finding.PEOPLE_REPEAT if is_void else Finding.LEAKS if kept_over else None
    return Verdict(_with_caveats(said, outcome), met, found, useful)


def of_encoder(outcome: Outcome) -> Verdict:
    """The release is held to the user's budget; or else to its own, but then there is no gate."""
    absent, asked = outcome.absent_classes or {}, outcome.max_advantage
    said = [notice("classes_absent", name, classes=classes) for name, classes in absent.items()]
    said += _about_release(outcome)
    budget = outcome.fitted_max_advantage if asked is None else asked
    if budget is None:
        return Verdict(_with_caveats(said, outcome), met=None)
    found, first = _against_budget(outcome, budget)
    met = None if asked is None else found is Finding.WITHIN_BUDGET
    return Verdict(_with_caveats([first, *said], outcome), met, found)


def _with_kept(outcome: Outcome) -> float:
    """The advantage that the release is shown to exceed, together with the kept columns."""
    return _shown(one.kept_with_release for one in outcome.attributes if one.kept_with_release)


def _shown(leaks: Iterable[Leak]) -> float:
    """The largest lower limit of an advantage, within each given value if there are any."""
    attacks = (leak.assessment.attack for leak in leaks)
    found = (attack.attack_advantage_given or attack.attack_advantage for attack in attacks)
    return max((advantage.low for advantage in found if advantage), default=0)


def _with_caveats(said: list[Notice], outcome: Outcome) -> list[Notice]:
    """A doubt goes first, as it bears on all the rest."""
    everything = [*said, *among(outcome.notices, *CAVEATS)]
    return sorted(everything, key=lambda one: one.gravity != Gravity.DOUBT)


def _against_budget(outcome: Outcome, budget: float) -> tuple[Finding, Notice]:
    leaks, fitted = outcome.attributes, outcome.fitted_max_advantage
    bounds, shown = [leak.budgeted_advantage for leak in leaks], _shown(leaks)
    if outcome.people_repeat:
        found = Finding.PEOPLE_REPEAT
    elif _with_kept(outcome) > budget:
        return Finding.LEAKS, notice("kept_over_budget", *outcome.kept, budget=budget)
    elif not outcome.absent_classes and all(one is not None and one <= budget for one in bounds):
        found = Finding.WITHIN_BUDGET
    elif shown > budget:
        found = Finding.LEAKS
    else:
        found = Finding.NOT_CERTIFIED if None in bounds else Finding.TOO_FEW_ROWS
    is_void = fitted is not None and shown > fitted
    return found, notice("encoder_budget", finding=found, budget=budget, void=is_void)


def _about_release(outcome: Outcome) -> Iterator[Notice]:
    leaks, given = outcome.attributes, outcome.given
    if outcome.worst.assessment.bounds.guarantee:
        yield notice("guarantee", *(leak.sensitive for leak in leaks), given=given)
        if cuts := [leak.sensitive for leak in leaks if CUT.fullmatch(leak.sensitive)]:
            yield notice("hidden_in_bands", *cuts)
        if any(CUT.fullmatch(name) for name in given or ()):
            yield notice("given_cut")
        yield from (one for leak in leaks for one in _about_side_knowledge(leak))
        yield from (_attacked("guarantee_checked", leak, given) for leak in leaks)
        return
    for leak in leaks:
        if leak.certified_advantage is None:
            yield from of_attack(leak, "release", outcome)
        else:
            yield _attacked("certificate", leak, given)
        if determining := [c.column for c in (leak.before or leak).columns or () if c.determines]:
            yield notice("determined_in_data", leak.sensitive, by=determining)


def _about_side_knowledge(leak: Leak) -> Iterator[Notice]:
    # Any other gain may be chance.
    clear = [k for k in leak.side_knowledge or [] if k.with_release.low > max(0, k.alone.value)]
    if clear:
        figures = {"alone": clear[0].alone.value, "together": clear[0].with_release.value}
        yield notice("side_knowledge", leak.sensitive, *(k.column for k in clear), **figures)


def _attacked(kind: str, leak: Leak, given: list[str] | None) -> Notice:
    attack, bounds = leak.assessment.attack, leak.assessment.bounds
    before = leak.before.assessment.attack if leak.before else None
    return notice(
        kind,
        leak.sensitive,
        given=given,
        bound=bounds.certified_advantage,
        bound_given=bounds.certified_advantage_given,
        advantage=attack.attack_advantage,
        advantage_given=attack.attack_advantage_given,
        advantage_informed=attack.attack_advantage_given_target,
        advantage_before=before and before.attack_advantage,
        accuracy=attack.attack_accuracy,
        accuracy_before=before and before.attack_accuracy,
        majority=leak.assessment.floors.majority_accuracy,
    )


def _about_target(target: str, leak: Leak, before: Leak) -> Notice:
    """How well the target is predicted, with and without protection."""

    def task(one: Leak) -> dict[str, float]:
        figures = {name: value for name, value in one.as_dict().items() if name.startswith("task_")}
        return figures | {"auc": (1 + one.assessment.skill) / 2}

    kind = "number_predicted" if leak.assessment.number_errors else "classes_predicted"
    useless = leak.assessment.skill < LEAST_SKILL
    return notice(kind, target, after=task(leak), before=task(before), useless=useless)


def _about_stand_ins(outcome: Outcome, found: Faithfulness) -> Iterator[Notice]:
    columns = found.column_likeness
    worst = min(columns, key=lambda column: column.likeness)
    least = worst.likeness if len(columns) > 1 else None
    yield notice("likeness", worst.column, mean=found.likeness, least=least, use=found.use_kept)
    if found.fidelity:
        worst_drawn, correlations = found.fidelity.distributions[0], found.fidelity.correlations
        yield notice(
            "fidelity",
            worst_drawn.column,
            distance=worst_drawn.distance,
            chance=worst_drawn.chance,
            correlations=correlations and correlations.as_dict(),
            rules=len(found.fidelity.rules),
            is_off=worst_drawn.distance > 2 * worst_drawn.chance + NOTABLE_DISTANCE,
        )
        yield notice("which_generator")
    else:
        yield notice("means_of_groups", spread=min(column.spread for column in columns))
    if found.small_classes:
        yield notice("poor_likenesses_found", classes=found.small_classes)
