"""A design document as the flat entries of its form, and back.

An entry is named by its path in the document ("factors.0.high"), so an error finds its field by name.
"""

import json
from collections.abc import Mapping
from typing import Any

import numpy as np

from experiments_app.engine import Design
from experiments_app.engine.rehearsal import plans
from experiments_app.web.number_fields import typed

Entries = dict[str, Any]

# Each batch's size over the one before. Growing batches hold people back until the poor treatments have gone.
GROWTH = {"equal": 1.0, "growing": plans.GROWTH}

# The entry that every row of a group has.
ROW_KEYS = {"factors": "name", "outcomes": "name", "anchors": "share"}

USUAL_SHARE = 0.1  # offered for a control: enough to compare with, at little cost to the search
USUAL_COUNT = 4  # of batches: enough to narrow, and few enough to fit in a season
BLANK: Entries = {"factors.0.name": "", "outcomes.0.name": "", "batch_count": USUAL_COUNT, "control.share": USUAL_SHARE}


def planned_sizes(participants: int, count: int, plan: str) -> list[int]:
    return plans.divided(participants, GROWTH[plan] ** np.arange(count))


def row_count(entries: Mapping[str, Any], group: str) -> int:
    count = 0
    while f"{group}.{count}.{ROW_KEYS[group]}" in entries:
        count += 1
    return count


def to_entries(design: Design) -> Entries:
    document = design.model_dump(exclude_none=True)
    control = document.get("control") or {}
    entries = {key: document.get(key) for key in ("name", "participants", "seed", "tolerance")}
    entries |= {"control.used": bool(control), "control.share": control.get("share", USUAL_SHARE)}
    entries["batch_count"] = USUAL_COUNT
    for part in ("objective", "rule"):
        entries |= _flat(part, document[part])
    for index, outcome in enumerate(document["outcomes"]):
        limits = {f"winsorise_{end}": typed(limit) for end, limit in outcome.pop("winsorise", {}).items()}
        entries |= _flat(f"outcomes.{index}", outcome | limits)
    for index, factor in enumerate(document["factors"]):
        kind = "values" if factor.get("values") else "range"
        level = control.get("treatment", {}).get(factor["name"])
        entries |= _flat(f"factors.{index}", {**factor, "kind": kind, "control": level})
    if sizes := list(document.get("batches") or []):
        plan = next((plan for plan in GROWTH if planned_sizes(sum(sizes), len(sizes), plan) == sizes), "typed")
        entries |= {"plan": plan, "participants": sum(sizes), "batch_count": len(sizes), "batches": _text(sizes)}
    return entries | _fieldwork_entries(design)


def _fieldwork_entries(design: Design) -> Entries:
    document = design.to_dict()
    entries = _flat("menu", document.get("menu", {})) | _flat("budget", document.get("budget", {}))
    entries |= {key: document.get(key) for key in ("guardrail", "confirmation", "record_delivered")}
    entries["constraints"] = "\n".join(document.get("constraints", ()))
    entries["roster"] = json.dumps(document["roster"]) if design.roster else ""
    for index, anchor in enumerate(design.anchors):
        levels = {str(k): anchor.treatment[factor.name] for k, factor in enumerate(design.factors)}
        entries |= _flat(f"anchors.{index}", levels) | {f"anchors.{index}.share": anchor.share}
    return entries


def to_document(cleaned: Mapping[str, Any]) -> dict[str, Any]:
    """The document for a form's cleaned values, which hold only the fields in use."""
    factors = [_part(cleaned, f"factors.{index}") for index in range(row_count(cleaned, "factors"))]
    document = {
        "name": cleaned.get("name"),
        "factors": [{key: factor[key] for key in factor if key not in ("kind", "control")} for factor in factors],
        "outcomes": [_outcome(cleaned, index) for index in range(row_count(cleaned, "outcomes"))],
        "objective": _part(cleaned, "objective"),
        "rule": _part(cleaned, "rule"),
        "seed": cleaned.get("seed"),
        "tolerance": cleaned.get("tolerance"),
    }
    if cleaned.get("plan") in GROWTH:
        document["batches"] = planned_sizes(cleaned["participants"], cleaned["batch_count"], cleaned["plan"])
    else:
        document |= {key: cleaned.get(key) for key in ("batches", "participants")}
    if cleaned.get("control.used"):
        treatment = {factor["name"]: factor["control"] for factor in factors}
        document["control"] = {"treatment": treatment, "share": cleaned["control.share"]}
    document |= _fieldwork(cleaned, [factor["name"] for factor in factors])
    return {key: value for key, value in document.items() if value is not None}


def _outcome(cleaned: Mapping[str, Any], index: int) -> dict[str, Any]:
    outcome = _part(cleaned, f"outcomes.{index}")
    limits = {end: outcome.pop(f"winsorise_{end}") for end in ("low", "high") if f"winsorise_{end}" in outcome}
    return outcome | ({"winsorise": limits} if limits else {})


def _fieldwork(cleaned: Mapping[str, Any], factors: list[str]) -> dict[str, Any]:
    """Only what was asked for, so that a simple study's document stays short."""
    anchors = [_part(cleaned, f"anchors.{index}") for index in range(row_count(cleaned, "anchors"))]
    document = {
        "menu": _part(cleaned, "menu"),
        "budget": _part(cleaned, "budget"),
        "constraints": [line for line in cleaned["constraints"].splitlines() if line.strip()],
        "anchors": [
            {"treatment": {name: anchor[str(k)] for k, name in enumerate(factors)}, "share": anchor["share"]}
            for anchor in anchors
        ],
        **{key: cleaned[key] for key in ("guardrail", "record_delivered", "roster")},
    }
    return {key: value for key, value in document.items() if value} | {"confirmation": cleaned["confirmation"]}


def _flat(prefix: str, part: Mapping[str, Any]) -> Entries:
    return {f"{prefix}.{key}": _text(value) for key, value in part.items()}


def _text(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return ", ".join(map(typed, value))
    return typed(value) if isinstance(value, float) else value


def _part(cleaned: Mapping[str, Any], prefix: str) -> dict[str, Any]:
    return {
        name.removeprefix(f"{prefix}."): value
        for name, value in cleaned.items()
        if name.startswith(f"{prefix}.") and value not in (None, "")
    }
