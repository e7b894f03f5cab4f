"""The `pytorch-mppi` package."""

import torch
from pytorch_mppi import MPPI

from .problems import TEMPERATURE, Array, Problem


class TorchMppi:
    def __init__(self, kind: type[Problem], samples: int, horizon: int, device: str, compiled: bool) -> None:
        torch.manual_seed(1)
        torch.set_grad_enabled(False)
        self.device = device
        self.problem = kind(torch, self.place)
        self.controller = MPPI(
            self.step,
            self.cost,
            kind.states,
            noise_sigma=torch.diag(self.place(kind.sigma) ** 2),
            num_samples=samples,
            horizon=horizon,
            device=device,
            lambda_=TEMPERATURE,
            u_max=self.place(kind.limit),
            U_init=torch.zeros(horizon, len(kind.sigma), device=device),
        )
        if compiled:
            self.controller.compile(dynamic=False)

    def place(self, values: Array) -> Array:
        return torch.as_tensor(values, dtype=torch.float32, device=self.device)

    def step(self, x: Array, u: Array) -> Array:
        return torch.stack(self.problem.step(x.unbind(1), u.unbind(1)), 1)

    def cost(self, x: Array, _u: Array) -> Array:
        return self.problem.cost(x.unbind(1))

    def command(self, state: Array) -> Array:
        return self.controller.command(torch.from_numpy(state)).cpu().numpy()

    def cost_of(self, state: Array, controls: Array) -> float:
        x, total = self.place(state)[None], 0.0
        for u in self.place(controls):
            x = self.step(x, u[None])
            total += float(self.cost(x, u[None]))
        return total
