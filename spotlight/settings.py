"""The sampler's settings. Each backbone has its own defaults; those here are the paper's."""

from dataclasses import dataclass

from spotlight.options import DEFAULT_SEED, SamplerOptions, table


@dataclass(frozen=True)
class Settings:
    steps: int
    beta: float = 0.05  # how strongly the guiding shadow is blended in
    gamma: float = 3.0  # the guidance scale; 1 turns guidance off
    seed: int = DEFAULT_SEED

    def __post_init__(self) -> None:
        for name, option in table(SamplerOptions).items():
            object.__setattr__(self, name, option.check(name, getattr(self, name)))
