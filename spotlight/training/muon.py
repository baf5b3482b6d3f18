"""Muon (Jordan et al., 2024) for convolutions. PyTorch's takes only matrices, in bfloat16, which is often slow."""

import torch
from torch import Tensor, nn

NEWTON_SCHULZ = (3.4445, -4.775, 2.0315)
MOMENTUM, WEIGHT_DECAY = 0.9, 0.03


class Muon(torch.optim.Optimizer):
    def __init__(self, kernels: list[nn.Parameter]) -> None:
        super().__init__(kernels, {"lr": 0.0})

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        rate = self.param_groups[0]["lr"]
        for kernel in self.param_groups[0]["params"]:
            if kernel.grad is None:
                continue
            gradient, flat = kernel.grad.movedim(1, -1).flatten(1), kernel.movedim(1, -1)
            mean = self.state[kernel].setdefault("momentum_buffer", torch.zeros_like(gradient))
            update = orthogonalised(gradient.lerp(mean.lerp_(gradient, 1 - MOMENTUM), MOMENTUM))
            # This size of step matches Adam's, so one rate serves both.
            size = 0.2 * max(update.shape) ** 0.5
            flat.mul_(1 - rate * WEIGHT_DECAY).sub_(update.reshape(flat.shape), alpha=rate * size)


def orthogonalised(matrix: Tensor) -> Tensor:
    """With its singular values brought near 1. The iteration runs on the small Gram matrix."""
    if len(matrix) > matrix.shape[1]:
        return orthogonalised(matrix.T).T
    matrix = matrix / matrix.norm().clamp_min(1e-7)
    (a, b, c), gram, whole = NEWTON_SCHULZ, matrix @ matrix.T, torch.eye(len(matrix), device=matrix.device)
    for _ in range(5):
        step = torch.addmm(gram, gram, gram, beta=b, alpha=c)
        step.diagonal().add_(a)
        whole, gram = step @ whole, step @ gram @ step
    return whole @ matrix
