import pytest
import torch

from shadows.errors import InputError
from spotlight.backbones.depth_alignment import align_by_footprint, align_by_nearest_point
from spotlight.backbones.large.regions import bounding_rectangle, box_around_object
from spotlight.backbones.large.rendering import colour_balance

RAMP = torch.linspace(1, 2, 12).view(1, 3, 4)
WHOLE = torch.ones(1, 3, 4)


def test_the_footprint_gives_scale_and_shift():
    torch.testing.assert_close(align_by_footprint(RAMP - 1, RAMP, WHOLE, 3 * RAMP + 2), 3 * (RAMP - 1) + 2)


def test_a_flat_footprint_only_shifts():
    torch.testing.assert_close(align_by_footprint(RAMP, 2 * WHOLE, WHOLE, 5 * WHOLE), RAMP + 3)


def test_the_nearest_points_meet():
    torch.testing.assert_close(align_by_nearest_point(RAMP, WHOLE, 4 * RAMP), RAMP + 3)


def test_nothing_to_align_by_is_an_error():
    with pytest.raises(InputError, match="footprint"):
        align_by_footprint(RAMP, RAMP, WHOLE / 2, RAMP)
    with pytest.raises(InputError, match="opaque"):
        align_by_nearest_point(RAMP, WHOLE / 2, RAMP)


def test_rectangles_are_tight_and_per_mask():
    masks, expected = torch.zeros(2, 2, 1, 8, 9, dtype=torch.bool)
    masks[0, 0, 2, 6] = masks[0, 0, 5, 3] = expected[0, 0, 2:6, 3:7] = True
    assert torch.equal(bounding_rectangle(masks), expected)
    assert box_around_object(masks[0].float(), pixels=1).sum() == 36


def test_colour_balance_undoes_a_tint_and_survives_a_frame_full_of_object():
    background, tint = RAMP.expand(3, -1, -1) / 4, torch.tensor([0.5, 1.0, 1.25]).view(1, 3, 1, 1)
    drawn = tint * background ** (1 / 2.2)
    torch.testing.assert_close(colour_balance(drawn, background), 1 / tint)
    assert (colour_balance(drawn, background, weight=0.0) == 1).all()
