"""Three studies to start from, each with an invented truth from which results can be simulated."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from .sheet import Sheet


@dataclass(frozen=True)
class Example:
    title: str
    blurb: str
    document: dict[str, Any]
    respond: Callable[[Sheet, np.random.Generator], dict[str, np.ndarray]]
    optimum: dict[str, float]


def _buy(sheet: Sheet, rng: np.random.Generator) -> dict[str, np.ndarray]:
    """Logistic demand: half of households buy at 8."""
    demand = 1 / (1 + np.exp((sheet["price"] - 8) / 1.5))
    return {"bought": (rng.random(len(sheet)) < demand).astype(float)}


def _attend(sheet: Sheet, rng: np.random.Generator) -> dict[str, np.ndarray]:
    """Any voucher at all helps, and larger ones help less and less."""
    voucher = sheet["incentive"]
    attendance = np.where(voucher > 0, 0.88 - 0.52 * np.exp(-voucher / 45), 0.3)
    return {"collected": (rng.random(len(sheet)) < attendance).astype(float)}


def _harvest(sheet: Sheet, rng: np.random.Generator) -> dict[str, np.ndarray]:
    """Diminishing returns to each nutrient, and neither makes up for the other."""
    nitrogen = 1 - 0.7 * np.exp(-sheet["nitrogen"] / 60)
    phosphorus = 1 - 0.55 * np.exp(-sheet["phosphorus"] / 22)
    return {"yield": np.round(np.maximum(9 * nitrogen * phosphorus + rng.normal(0, 0.45, len(sheet)), 0), 2)}


EXAMPLES = {
    "price": Example(
        title="A price",
        blurb="Offer a solar lamp that costs $3.50 at different prices, and find the one that earns most.",
        document={
            "name": "Price of a solar lamp",
            "factors": [{"name": "price", "unit": "$", "low": 4, "high": 16, "step": 0.25}],
            "outcomes": [{"name": "bought", "kind": "binary"}],
            "objective": {"goal": "maximise", "formula": "bought * (price - 3.5)", "name": "profit", "unit": "$"},
            "batches": [600, 600, 600, 600],
        },
        respond=_buy,
        optimum={"price": 7.25},
    ),
    "incentive": Example(
        title="An incentive",
        blurb="Find the voucher that brings people back for a test result at a fair cost, against offering nothing.",
        document={
            "name": "Incentive to collect a test result",
            "factors": [{"name": "incentive", "unit": "kwacha", "low": 10, "high": 300, "step": 10}],
            "outcomes": [{"name": "collected", "kind": "binary"}],
            "objective": {
                "goal": "maximise",
                "formula": "collected * (500 - incentive)",
                "name": "net benefit",
                "unit": "kwacha",
            },
            "batches": [600, 600, 600, 600, 600],
            "control": {"treatment": {"incentive": 0}, "share": 0.1},
        },
        respond=_attend,
        optimum={"incentive": 80.0},
    ),
    "fertiliser": Example(
        title="Two fertilisers",
        blurb="Find the rates of nitrogen and phosphorus that make maize most profitable, over three seasons.",
        document={
            "name": "Nitrogen and phosphorus for maize",
            "factors": [
                {"name": "nitrogen", "unit": "kg/ha", "low": 0, "high": 300, "step": 10},
                {"name": "phosphorus", "unit": "kg/ha", "low": 0, "high": 120, "step": 5},
            ],
            "outcomes": [{"name": "yield", "kind": "number", "unit": "t/ha", "low": 0, "high": 25}],
            "objective": {
                "goal": "maximise",
                "formula": "180 * yield - 1.8 * nitrogen - 4 * phosphorus",
                "name": "profit",
                "unit": "$/ha",
            },
            "batches": [128, 128, 128],
        },
        respond=_harvest,
        optimum={"nitrogen": 140.0, "phosphorus": 50.0},
    ),
}
