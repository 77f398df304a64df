"""Changes of plan: which are allowed once sheets are out, and how they read."""

from collections.abc import Iterator, Sequence
from typing import Any

from .design import Design, DesignError, Factor

_FIXED = ("objective", "guardrail", "roster", "seed")
_WORDS = {"zero_when": "skip rule", "winsorise": "winsorising", "low": "low limit", "high": "high limit"}


def check_amendment(old: Design, new: Design, issued: int) -> None:
    """Raises DesignError unless `new` changes only what may change once this many sheets are out."""
    if errors := dict([*_fixed_parts(old, new), *_batches(old, new, issued)]):
        raise DesignError(errors)


def _fixed_parts(old: Design, new: Design) -> Iterator[tuple[str, str]]:
    pairs: dict[str, tuple[Any, Any]] = {key: (getattr(old, key), getattr(new, key)) for key in _FIXED}
    pairs["objective"] = (old.goal, old.formula), (new.goal, new.formula)
    pairs["rule"] = old.rule.model_dump(exclude={"max_batches"}), new.rule.model_dump(exclude={"max_batches"})
    pairs["control"] = old.control and old.control.treatment, new.control and new.control.treatment
    for key, settings in (("factors", ("name", "unit", "scale")), ("outcomes", ("name", "kind"))):
        before, after = getattr(old, key), getattr(new, key)
        if len(before) != len(after):
            yield key, f"No {key} can be added or removed once the study has begun."
            continue
        for index, (a, b) in enumerate(zip(before, after, strict=True)):
            pairs |= {f"{key}.{index}.{setting}": (getattr(a, setting), getattr(b, setting)) for setting in settings}
    for path, (before, after) in pairs.items():
        if before != after:
            what = "Only the control's share can" if path == "control" else "This cannot"
            yield path, f"{what} change once the study has begun."
    if old.record_delivered and not new.record_delivered:
        yield "record_delivered", "This cannot be turned off, since delivered treatments may be on record."


def _batches(old: Design, new: Design, issued: int) -> Iterator[tuple[str, str]]:
    if old.batches is None or new.batches is None:
        return
    out = old.batches[:issued]
    if len(new.batches) < len(out):
        yield "batches", f"Batch {len(out)} has been issued, so it cannot be dropped."
    for index, size in enumerate(new.batches):
        if index < len(out) and size != out[index]:
            yield f"batches.{index}", f"Batch {index + 1} has been issued, so its size stays {out[index]:,}."
        elif index >= len(out) and size < new.least_batch:
            yield f"batches.{index}", f"The replicates need a batch of at least {new.least_batch:,}."
    if old.confirms(issued):
        for key in ("batches", "confirmation", "factors", "constraints"):
            if getattr(old, key) != getattr(new, key):
                yield key, "The confirmation batch has been issued, so the recommendation is frozen and this is too."


def stopped(design: Design, sizes: Sequence[int]) -> Design:
    """The design that ends after the batches issued, whose sizes in rows are given."""
    if not sizes:
        raise ValueError("A study can stop only after its first sheet.")
    if design.batches is None:
        return design.changed({"participants": sum(sizes)})
    if design.confirms(len(sizes)):
        return design
    batches, menu = design.batches[: len(sizes)], design.to_dict().get("menu")
    if menu and batches[-1] < design.least_batch:  # replicates asked for since then bind no batch now
        menu.pop("replicates")
    return design.changed({"batches": batches, "confirmation": None, "menu": menu})


def resized(design: Design, sizes: Sequence[int], size: int) -> Design:
    """The design whose next batch has this size. Under the classic rule that batch becomes the last."""
    issued = len(sizes)
    if design.batches is None:
        if size < 1:
            raise DesignError({"participants": f"A batch needs at least one {design.size_noun}."})
        rule = design.to_dict()["rule"] | ({"max_batches": issued} if issued else {})
        return design.changed({"participants": sum(sizes) + size, "rule": rule})
    if design.confirms(issued + 1):
        return design.changed({"confirmation": size})
    return design.changed({"batches": (*design.batches[:issued], size, *design.batches[issued + 1 :])})


def describe_changes(old: Design, new: Design) -> list[str]:
    before, after = _settings(old), _settings(new)
    sentences = []
    for what in before | after:
        was, now = before.get(what), after.get(what)
        if was and now and was != now:
            sentences.append(f"{what} changed from {was} to {now}.")
        elif was != now:
            sentences.append(f"{what} was added: {now}." if now else f"{what} was dropped: it was {was}.")
    sentences += [f"The constraint {rule} was added." for rule in new.constraints if rule not in old.constraints]
    sentences += [f"The constraint {rule} was lifted." for rule in old.constraints if rule not in new.constraints]
    if new.record_delivered and not old.record_delivered:
        sentences.append("The treatment that was delivered is now recorded.")
    return sentences


def _settings(design: Design) -> dict[str, str]:
    """All that an amendment can change, in words."""
    counted = f"{design.size_noun}s"
    found: dict[str, Any] = {"The name": design.name and f"'{design.name}'"}
    found |= {f"Batch {number}": f"{size:,} {counted}" for number, size in enumerate(design.batches or (), 1)}
    found["The confirmation batch"] = design.confirmation and f"{design.confirmation:,} {counted}"
    found[f"The number of {counted}"] = design.participants
    found["The limit on batches before the clean-up"] = design.rule.max_batches
    found |= {f"The range of {factor.name}": _range(factor) for factor in design.factors}
    for outcome in design.outcomes:
        given = outcome.model_dump(exclude={"name", "kind"}, exclude_none=True)
        if "zero_when" in given:
            given["zero_when"] = f"0 when {outcome.zero_when} is 0"
        found |= {f"The {_WORDS.get(key, key)} of {outcome.name}": value for key, value in given.items()}
    found |= {"The objective's name": design.objective.name, "The objective's unit": design.objective.unit}
    found["The control's share"] = design.control and f"{100 * design.control.share:g}%"
    found |= {f"The anchor at {_words(anchor.treatment)}": f"{100 * anchor.share:g}%" for anchor in design.anchors}
    found["The cap on treatments in a batch"] = design.menu and design.menu.most
    found["The least number of replicates"] = design.menu and design.menu.replicates
    found["The least difference that matters"] = design.tolerance
    if budget := design.budget:
        found |= {"The cost of a row": budget.cost, "The budget": budget.total, "The budget's unit": budget.unit}
    return {what: _words(value) for what, value in found.items() if value not in (None, "")}


def _range(factor: Factor) -> str:
    if factor.values:
        return f"[{'; '.join(map(_words, factor.values))}]"
    steps = f" in steps of {_words(factor.step)}" if factor.step else ""
    return f"[{_words(factor.low)} to {_words(factor.high)}{steps}]"


def _words(value: Any) -> str:
    if isinstance(value, dict):
        return " and ".join(f"{name} {_words(inner)}" for name, inner in value.items())
    return value if isinstance(value, str) else f"{value:,.15g}"
