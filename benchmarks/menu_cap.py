"""What a cap on the menu costs: the same studies with it and without, and the paired differences.

python -m benchmarks.menu_cap [--most 8] [--seeds 16]
"""

import argparse
from functools import partial
from itertools import product

import numpy as np

from .landscapes import FAMILIES, SCENARIOS, Landscape
from .scoring import Pooled, run_study


def measure(most: int, seeds: int) -> np.ndarray:
    """(landscapes, scenarios, 2, 2): without the cap and with it, then regret and gap."""
    policies = (Pooled, partial(Pooled, menu={"most": most}))
    scores = []
    for seed, family in product(range(seeds), FAMILIES.values()):
        landscape = Landscape(family, seed)
        scores.append(
            [[run_study(make, landscape, each, seed)[:2] for make in policies] for each in SCENARIOS.values()]
        )
    return np.array(scores)


def table(scores: np.ndarray) -> str:
    lines = ["| Scenario | Regret | Capped | Difference | Gap | Capped | Difference |", "|---" * 7 + "|"]
    for name, rows in [*zip(SCENARIOS, scores.swapaxes(0, 1), strict=True), ("all", scores.mean(1))]:
        cells = [name]
        for free, capped in rows.T:
            error = (capped - free).std(ddof=1) / np.sqrt(len(free))
            cells += [f"{free.mean():.3f}", f"{capped.mean():.3f}", f"{(capped - free).mean():+.3f} ± {error:.3f}"]
        lines.append(f"| {' | '.join(cells)} |")
    return "\n".join(lines)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--most", type=int, default=8)
    parser.add_argument("--seeds", type=int, default=16)
    options = parser.parse_args()
    print(table(measure(options.most, options.seeds)))


if __name__ == "__main__":
    main()
