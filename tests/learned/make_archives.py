"""Writes the archives in this folder, so that the tests' answers are NumPy's and PyTorch's own."""

import numpy as np
import torch
from torch import nn

torch.manual_seed(0)


def train(net, loss, steps):
    optimiser = torch.optim.Adam(net.parameters(), 0.02)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, steps)
    for _ in range(steps):
        optimiser.zero_grad()
        loss().backward()
        optimiser.step()
        schedule.step()


def spring_loss():
    """A mass on a stiffening spring: (position, speed, force) to the rates of the first two."""
    inputs = (2 * torch.rand(256, 3) - 1) * torch.tensor([1.5, 3.0, 4.0])
    x, v, u = inputs.T
    return (spring(inputs) - torch.stack([v, u - x - x**3 - 0.5 * v], 1)).square().mean()


class Lag(nn.Module):
    def __init__(self):
        super().__init__()
        self.lstm = nn.LSTM(2, 6, num_layers=2)
        self.head = nn.Sequential(nn.Linear(6, 5), nn.Tanh(), nn.Linear(5, 1, bias=False))

    def forward(self, inputs):
        return self.head(self.lstm(inputs)[0])


def lag_loss():
    """A force that closes a tenth of the gap to its command in each step: (speed, command) to that gap."""
    inputs = (torch.rand(6, 64, 2) * 2 - 1).repeat_interleave(8, 0) + 0.3 * torch.randn(48, 64, 2)
    inputs = (inputs * torch.tensor([2.0, 1.0])).clamp(torch.tensor([-3.0, -1.0]), torch.tensor([3.0, 1.0]))
    force, gaps = torch.zeros(64), []
    for command in inputs[:, :, 1]:
        force = force + 0.1 * (command - force)
        gaps.append(force - command)
    return (lag(inputs)[:, :, 0] - torch.stack(gaps)).square().mean()


# The widths are multiples of nothing, to reach the ends of the loops.
spring = nn.Sequential(nn.Linear(3, 19), nn.ReLU(), nn.Linear(19, 10), nn.ReLU(), nn.Linear(10, 2))
lag = Lag()
train(spring, spring_loss, 3000)
train(lag, lag_loss, 1000)

arrays = {}
for prefix, net, width in (("spring", spring, 3), ("lag", lag, 2)):
    arrays.update({f"{prefix}.{name}": value.numpy() for name, value in net.state_dict().items()})
    inputs = torch.randn(40, width)
    arrays[f"check.{prefix}.inputs"] = inputs.numpy()
    arrays[f"check.{prefix}.outputs"] = net.double()(inputs.double()).detach().numpy()
np.savez("networks.npz", **arrays)

counting = np.arange(24).reshape(2, 3, 4) / 4
forms = {f"form {kind} {order}": np.array(counting, kind, order=order)
         for kind in ("<f4", "<f8", ">f4", ">f8") for order in "CF"}
odd = dict(scalar=np.float64(2.5), empty=np.zeros((0, 3)), whole=np.arange(3), nan=np.array([np.nan]),
           huge=np.array([1e300]), records=np.zeros(2, "f4,f4"), objects={"weight": 1.0})
np.savez("stored.npz", **forms, **odd)
np.savez_compressed("compressed.npz", **forms, **odd)
