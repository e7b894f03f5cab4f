"""Writes motor.npz: what a real pendulum's drag and tiring motor add to the ideal one's acceleration."""

import numpy as np
import torch

torch.manual_seed(0)
inputs = (2 * torch.rand(2000, 2) - 1) * torch.tensor([9.0, 6.0])  # rate and torque, as a log would hold them
rate, torque = inputs.T
missed = 4 * torch.tanh(torque / 4) - torque - 0.02 * rate * rate.abs()

net = torch.nn.Sequential(torch.nn.Linear(2, 16), torch.nn.Tanh(), torch.nn.Linear(16, 1))
optimiser = torch.optim.Adam(net.parameters(), 0.01)
for _ in range(3000):
    optimiser.zero_grad()
    (net(inputs)[:, 0] - missed).square().mean().backward()
    optimiser.step()

np.savez("motor.npz", **{name: value.numpy() for name, value in net.state_dict().items()})
