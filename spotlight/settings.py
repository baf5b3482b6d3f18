"""The sampler's settings. Each backbone has its own defaults."""

from __future__ import annotations

from dataclasses import dataclass, replace

from spotlight.io.checks import checked_integer, checked_number

DEFAULT_SEED = 469  # the paper's


@dataclass(frozen=True)
class Settings:
    beta: float  # how strongly the guiding shadow is blended in
    gamma: float  # the guidance scale; 1 turns guidance off
    steps: int
    seed: int = DEFAULT_SEED

    def __post_init__(self) -> None:
        object.__setattr__(self, "beta", checked_number("beta", self.beta, 0, 1))
        object.__setattr__(self, "gamma", checked_number("gamma", self.gamma, 0, 30, "1 turns guidance off"))
        object.__setattr__(self, "steps", checked_integer("steps", self.steps, 1, 1000))
        object.__setattr__(self, "seed", checked_integer("seed", self.seed, 0, 2**63 - 1))

    def updated(self, **values: float | None) -> Settings:
        """A copy with the values that are not None."""
        return replace(self, **{name: value for name, value in values.items() if value is not None})  # type: ignore[arg-type]
