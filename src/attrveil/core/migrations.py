"""Bringing what an earlier release stored to today's format. docs/interface.md lists the formats.

A field that a later format added needs no step here, if its default describes the earlier files.
"""

from typing import Any

Json = dict[str, Any]


def migrated_part(manifest: Json) -> Json:
    """The content of an encoder.json. Only protections have changed, with format 3."""
    fields = manifest["fields"]
    if manifest["part"] != "Protection" or "notation" in fields["schema"]["fields"]:
        return manifest
    schema = fields["schema"]["fields"]
    schema["notation"] = schema.pop("decimal")
    fields["pooling_only"] = True
    notices = (_sentence(line, "ungraded") for line in fields.get("caveats", ()))
    fields["caveats"] = [
        {"part": "Notice", "fields": one | {"figures": {"fields": one["figures"]}}}
        for one in notices
    ]
    return {"part": "MatchProtection" if "stand_ins" in fields else "Protection", "fields": fields}


def migrated_audit(figures: Json) -> Json:
    """The content of an audit.json. Before format 3 it had sentences, and no notices."""
    if "notices" in figures:
        return figures
    gravities = dict.fromkeys(figures["verdict"], "finding")
    for name, gravity in {"caveats": "ungraded", "advice": "advice", "notes": "note"}.items():
        gravities |= dict.fromkeys(figures.get(name, ()), gravity)
    is_uncertified = figures["method"] and figures["certified_advantage"] is None
    if is_uncertified and figures["met"] and "guarantee" not in figures:
        figures["met"] = None  # the first release called it met, although it had no budget
    return figures | {"notices": [_sentence(*pair) for pair in gravities.items()]}


def _sentence(sentence: str, gravity: str) -> Json:
    return {"kind": "stored_sentence", "gravity": gravity, "figures": {"sentence": sentence}}
