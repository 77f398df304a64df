"""What a researcher might use instead, as policies. Ax and Optuna come with the `peers` extra."""

import logging
import warnings
from collections.abc import Sequence
from itertools import product

import numpy as np

LEVELS = {1: 8, 2: 4, 3: 3}  # of each factor in a trial with fixed arms; 2 for more factors
FIRST_ARMS = 16


def _by_arm(arm: np.ndarray, outcomes: np.ndarray, arms: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each arm's count, sum and sum of squares."""
    return np.bincount(arm, minlength=arms), np.bincount(arm, outcomes, arms), np.bincount(arm, outcomes**2, arms)


class Factorial:
    """An ordinary trial: equal arms on a grid, and the best cell wins."""

    def __init__(self, d: int, sizes: Sequence[int], seed: int) -> None:
        levels = LEVELS.get(d, 2)
        self.arms = (np.array(list(product(range(levels), repeat=d))) + 0.5) / levels
        self.rng, self.sums = np.random.default_rng(seed), np.zeros((3, len(self.arms)))

    def choose(self, n: int) -> np.ndarray:
        return np.resize(self.rng.permutation(len(self.arms)), n)

    def ask(self, n: int) -> np.ndarray:
        self.played = self.choose(n)
        return self.arms[self.played]

    def tell(self, points: np.ndarray, outcomes: np.ndarray) -> None:
        self.sums += _by_arm(self.played, outcomes, len(self.arms))

    def best(self) -> np.ndarray:
        return self.arms[np.argmax(self.sums[1] / self.sums[0])]


class Thompson(Factorial):
    """Thompson sampling on the same arms, after an equal first batch."""

    def choose(self, n: int) -> np.ndarray:
        count, total, squares = self.sums
        if not count.all():
            return super().choose(n)
        noise = (squares - total**2 / count).sum() / (count - 1).sum()
        return self.rng.normal(total / count, np.sqrt(noise / count), (n, len(count))).argmax(1)


class Optuna:
    """TPE with 16 arms a batch, told each arm's mean."""

    def __init__(self, d: int, sizes: Sequence[int], seed: int) -> None:
        import optuna

        optuna.logging.set_verbosity(optuna.logging.ERROR)
        self.names = [f"x{k}" for k in range(d)]
        self.study = optuna.create_study(direction="maximize", sampler=optuna.samplers.TPESampler(seed=seed))

    def ask(self, n: int) -> np.ndarray:
        self.trials = [self.study.ask() for _ in range(FIRST_ARMS)]
        arms = np.array([[trial.suggest_float(name, 0, 1) for name in self.names] for trial in self.trials])
        return arms[np.arange(n) % len(arms)]

    def tell(self, points: np.ndarray, outcomes: np.ndarray) -> None:
        for arm, trial in enumerate(self.trials):
            self.study.tell(trial, outcomes[arm :: len(self.trials)].mean())

    def best(self) -> np.ndarray:
        return np.array([self.study.best_params[name] for name in self.names])


class Ax:
    """Default settings with 16 arms and then 8 a batch, told each arm's mean and standard error."""

    def __init__(self, d: int, sizes: Sequence[int], seed: int) -> None:
        import torch
        from ax.api.client import Client
        from ax.api.configs import RangeParameterConfig

        torch.set_num_threads(1)
        logging.disable(logging.WARNING)
        warnings.simplefilter("ignore")
        self.names, self.trials = [f"x{k}" for k in range(d)], {}
        self.client = Client(random_seed=seed)
        self.client.configure_experiment([RangeParameterConfig(name, (0.0, 1.0), "float") for name in self.names])
        self.client.configure_optimization(objective="y")
        self.client.configure_generation_strategy(initialization_budget=FIRST_ARMS)

    def ask(self, n: int) -> np.ndarray:
        self.trials = self.client.get_next_trials(max_trials=FIRST_ARMS // 2 if self.trials else FIRST_ARMS)
        arms = np.array([[arm[name] for name in self.names] for arm in self.trials.values()])
        return arms[np.arange(n) % len(arms)]

    def tell(self, points: np.ndarray, outcomes: np.ndarray) -> None:
        for arm, trial in enumerate(self.trials):
            own = outcomes[arm :: len(self.trials)]
            self.client.complete_trial(trial, {"y": (float(own.mean()), float(own.std(ddof=1) / np.sqrt(len(own))))})

    def best(self) -> np.ndarray:
        best = self.client.get_best_parameterization()[0]
        return np.array([best[name] for name in self.names])
