"""Models for ``torch-atlas model --backward`` and ``--dynamic``."""

import torch
from torch import nn


def cnn():
    body = nn.Conv2d(3, 4, 3), nn.BatchNorm2d(4), nn.SiLU(), nn.MaxPool2d(2), nn.Flatten(), nn.Linear(36, 2)
    return nn.Sequential(*body).eval(), (torch.randn(2, 3, 8, 8),)


def lstm():
    return nn.LSTM(3, 2, batch_first=True), (torch.randn(4, 2, 3),)


class Rounding(torch.autograd.Function):
    @staticmethod
    def forward(ctx, x):
        return x.round()

    @staticmethod
    def backward(ctx, gradient):
        return gradient.erf()


class Tokens(nn.Module):
    def __init__(self):
        super().__init__()
        self.embed, self.unused = nn.Embedding(9, 4), nn.Linear(1, 1, bias=False)
        self.positions = nn.Parameter(torch.zeros(16, 4))

    def forward(self, batch, *, scale):
        x = self.embed(batch["tokens"]) + self.positions[: batch["tokens"].shape[1]]
        return {"hidden": Rounding.apply(x * scale), "best": x.argmax()}


def tokens():
    return Tokens(), ({"tokens": torch.zeros(1, 5, dtype=torch.int64)},), {"scale": torch.ones(5, 1)}


class Calling(nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, x):
        return self.function(x)


def windows():
    return Calling(lambda x: x.relu_().unfold(0, 2, 1)), (torch.randn(4),)


def flooring():
    return Calling(lambda x: x // x), (torch.randn(4),)


def detached():
    return Calling(torch.Tensor.detach), (torch.randn(4),)


def table():
    """With an entry of its own for a composite."""
    return {torch.ops.aten.linear.default: lambda x, weight, bias=None: (x @ weight.T).sinh() + bias}


def hooked_output():
    def scaled(x):
        (y := x * 2).register_hook(torch.erf)
        return y.sin()

    return Calling(scaled), (torch.randn(4, requires_grad=True),)


def hooked_weight():
    (layer := nn.Linear(4, 4)).weight.register_hook(torch.erf)
    return layer, (torch.randn(2, 4),)


def branching():
    return Calling(lambda x: x.erf() if x.shape[0] == 7 or x.shape[1] > 100 else x.sin()), (torch.randn(3, 4, 5),)


def promoting():
    return Calling(lambda x: torch.where(x > 0, x, x + torch.arange(4))[torch.arange(2)].int()), (torch.randn(4),)
