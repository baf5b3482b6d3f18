"""What the pipeline asks of a backbone."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Protocol, runtime_checkable

from spotlight.lighting.guide import Guide, Relit
from spotlight.scene import Scene
from spotlight.settings import Settings


@runtime_checkable
class Backbone(Protocol):
    @property
    def defaults(self) -> Settings:
        """Its own beta, gamma and steps."""
        ...

    def relight(self, scene: Scene, guides: Sequence[Guide], settings: Settings) -> Iterator[Relit]:
        """One `Relit` for each guide, the same whatever other guides come with it."""
        ...


@runtime_checkable
class SceneRelighter(Protocol):
    """A backbone with its own way to relight the background. For any other, `lighting.full_scene` does it."""

    def relight_scene(self, scene: Scene, guides: Sequence[Guide], settings: Settings) -> Iterator[Relit]:
        """As `Backbone.relight`, with `scene_ratio` filled in."""
        ...
