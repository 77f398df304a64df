"""The method itself, free of Django: designs, the narrowing rules, allocation and inference."""

from typing import TYPE_CHECKING, Any

from .design import Design
from .specification.validation import DesignError

if TYPE_CHECKING:
    from .experiment import Experiment

__all__ = ["Design", "DesignError", "Experiment"]


def __getattr__(name: str) -> Any:
    # Experiment brings in SciPy, which a process that only serves pages never needs.
    if name == "Experiment":
        from .experiment import Experiment

        return Experiment
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
