from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
import torch

from shadows.errors import InputError
from spotlight.diffusion.guidance import Guidance, latent_shadow_mask
from spotlight.diffusion.sampler import sample, sample_unguided, seeded
from spotlight.diffusion.schedule import SCHEDULE, STABLE_DIFFUSION_2_1, make_scheduler, noise_levels

SCHEDULER = make_scheduler()
SIZE = (10, 14)


class Toy:
    def __init__(self, conditioning):
        self.conditioning = conditioning.flatten(0, 1)

    def predict_v(self, latents, timesteps):
        return torch.tanh(latents.roll(1, -1) * timesteps.view(-1, 1, 1, 1) / 1000) - self.conditioning


def problem(lights=3):
    conditioning, target = torch.randn(2, lights, 2, 3, *SIZE, generator=seeded(0))
    shadow_mask = (torch.rand(lights, 2, 1, *SIZE, generator=seeded(1)) > 0.5).float()
    return conditioning, Guidance(target, shadow_mask, torch.rand(1, *SIZE, generator=seeded(2)), 0.2, 3.0)


def run(conditioning, guidance, rows=slice(None), steps=4, seed=7):
    chosen = replace(guidance, blend_target=guidance.blend_target[rows], shadow_mask=guidance.shadow_mask[rows])
    return sample(Toy(conditioning[rows]), SCHEDULER, chosen, steps=steps, generator=seeded(seed))


def test_a_light_is_the_same_alone_or_in_a_batch():
    torch.testing.assert_close(run(*problem(), rows=slice(1, 2)), run(*problem())[1:2])


def test_without_beta_and_gamma_it_is_the_diffusers_loop():
    conditioning, guidance = problem()
    scheduler, positive = make_scheduler(), Toy(conditioning[:, :1])
    scheduler.set_timesteps(4)
    expected = noise = torch.randn(1, 3, *SIZE, generator=seeded(7)).expand(3, -1, -1, -1)
    for timestep in scheduler.timesteps:
        expected = scheduler.step(positive.predict_v(expected, timestep), timestep, expected).prev_sample
    torch.testing.assert_close(run(conditioning, replace(guidance, beta=0.0, gamma=1.0)), expected)
    torch.testing.assert_close(sample_unguided(positive, noise, noise_levels(SCHEDULER, 4)), expected)


def test_the_negative_branch_can_be_left_out_at_gamma_one():
    conditioning, guidance = problem()
    guidance = replace(guidance, gamma=1.0)
    torch.testing.assert_close(run(conditioning, guidance, (slice(None), slice(1))), run(conditioning, guidance))


def test_threads_share_a_scheduler_and_leave_global_randomness_alone():
    state = torch.get_rng_state()
    counts = [2, 9, 5, 30] * 4
    with ThreadPoolExecutor(2) as pool:
        results = list(pool.map(lambda steps: run(*problem(), steps=steps), counts))
    assert all(torch.equal(result, run(*problem(), steps=n)) for result, n in zip(results, counts, strict=True))
    assert torch.equal(state, torch.get_rng_state())


def test_the_loop_reads_nothing_back_from_the_device():
    conditioning, guidance = problem()
    tensors = (guidance.blend_target, guidance.shadow_mask, guidance.guidance_mask)
    # A meta tensor has no values, so any read of one raises.
    result = run(conditioning.to("meta"), Guidance(*(tensor.to("meta") for tensor in tensors), 0.2, 3.0))
    assert result.shape == (3, 3, *SIZE)


def test_every_step_count_descends_from_pure_noise():
    for steps in range(1, 200):
        levels = noise_levels(SCHEDULER, steps)
        signals = [level.signal for level in levels]
        assert len(levels) == steps + 1 and signals[0] == 0 and signals == sorted(signals)


@pytest.mark.parametrize("steps", [1, 3, 20, 61, 1000])
def test_our_schedule_and_its_timesteps_are_those_of_diffusers(steps):
    scheduler = make_scheduler()
    scheduler.set_timesteps(steps)
    assert [level.timestep for level in noise_levels(SCHEDULE, steps)[:-1]] == scheduler.timesteps.tolist()[:steps]
    torch.testing.assert_close(SCHEDULE.alphas_cumprod, scheduler.alphas_cumprod)
    assert SCHEDULE.final_alpha_cumprod == pytest.approx(float(scheduler.final_alpha_cumprod))


def test_bad_settings_are_named():
    with pytest.raises(InputError, match="steps is 0"):
        noise_levels(SCHEDULER, 0)
    with pytest.raises(InputError, match="predicts epsilon"):
        make_scheduler({**STABLE_DIFFUSION_2_1, "prediction_type": "epsilon"})


def test_shadow_mask_doubles_the_edge_and_spares_the_object():
    shadow, alpha = torch.zeros(2, 1, 4, 6)
    shadow[:, :3, :3] = alpha[:, 0, 0] = 1
    expected = [[0, 1, 2, 2, 0, 0], [1, 1, 2, 2, 0, 0], [2, 2, 2, 2, 0, 0], [2, 2, 2, 0, 0, 0]]
    assert latent_shadow_mask(shadow, alpha, (4, 6))[0].tolist() == expected
