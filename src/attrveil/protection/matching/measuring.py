"""What `match` keeps of a user's data, and what it would give away with side knowledge."""

import logging
from dataclasses import replace

from attrveil.inputs.cohort import Cohort, Features
from attrveil.inputs.labels import RowClasses
from attrveil.protection.fitting import Fit
from attrveil.protection.matching.classes import class_sizes, small_classes
from attrveil.protection.matching.likeness import column_likeness, use_of_release
from attrveil.protection.matching.side_knowledge import side_knowledge
from attrveil.protection.outcome import Faithfulness, Outcome

log = logging.getLogger(__name__)


def with_match_measures(outcome: Outcome, cohort: Cohort, features: Features, fit: Fit) -> Outcome:
    true, seed, schema = fit.fitted.data, fit.fitted.seed, features.schema
    released, _ = fit.fitted.draw(fit.release)
    stand_ins = released.map(lambda z: z[:, : true.train.x.shape[1]])  # without the target's scores

    log.info("Measuring what the release keeps")
    columns = column_likeness(true.test.x, stand_ins.test.x, schema)
    kept, tasks = use_of_release(true, stand_ins, schema, seed)
    classes = list(cohort.attributes.values())
    if cohort.given and true.given:
        classes.append(RowClasses(cohort.given.of_row, list(true.given.names)))
    faithfulness = Faithfulness(
        likeness=sum(column.likeness for column in columns) / len(columns),
        column_likeness=columns,
        use_kept=kept,
        use_tasks=tasks,
        small_classes=small_classes(*class_sizes(classes)),
    )
    known = side_knowledge(cohort, schema, true, released, seed)
    leaks = [
        replace(leak, side_knowledge=own)
        for leak, own in zip(outcome.attributes, known, strict=True)
    ]
    return replace(outcome, attributes=leaks, faithfulness=faithfulness)
