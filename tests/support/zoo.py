"""Models of the usual kinds, as targets of ``torch-atlas model``."""

import torch
import torch.nn.functional as F
from torch import nn


class CNN(nn.Module):
    def __init__(self):
        super().__init__()
        self.body = nn.Sequential(
            nn.Conv2d(3, 4, 3), nn.BatchNorm2d(4), nn.ReLU(), nn.MaxPool2d(2), nn.AdaptiveAvgPool2d(1)
        )
        self.head = nn.Linear(4, 2)

    def forward(self, x):
        x = self.body(x.float())
        return self.head(x.flatten(1))


class Decoder(nn.Module):
    def __init__(self):
        super().__init__()
        self.embed, self.norm, self.qkv = nn.Embedding(9, 8), nn.LayerNorm(8), nn.Linear(8, 24)
        self.register_buffer("keys", torch.zeros(1, 2, 6, 4))
        self.register_buffer("values", torch.zeros(1, 2, 6, 4))

    def forward(self, tokens, position):
        q, k, v = self.qkv(self.norm(self.embed(tokens))).view(1, -1, 3, 2, 4).permute(2, 0, 3, 1, 4)
        self.keys.index_copy_(2, position, k)
        self.values[:, :, position] = v
        mask = torch.arange(6) <= position[:, None]
        return F.gelu(F.scaled_dot_product_attention(q, self.keys, self.values, mask))


def cnn():
    return CNN().eval(), (torch.randn(1, 3, 8, 8),)


def decoder():
    return Decoder().eval(), (torch.tensor([[1]]), torch.tensor([2]))


def lstm():
    return nn.LSTM(3, 4).eval(), (torch.randn(3, 2, 3),)


@torch.library.custom_op("zoo::bump", mutates_args=("x",))
def bump(x: torch.Tensor) -> None:
    x.add_(1)


class Wrapped(nn.Module):
    def forward(self, x):
        y = x.clone()
        bump(y)
        z = torch.cond(y.sum() > 0, torch.sin, torch.erf, (y,))
        return torch.linalg.inv(z)


def wrapped():
    return Wrapped(), (torch.randn(2, 2),)


def backend_table():
    return dict(torch.export.default_decompositions().items()) | {
        torch.ops.aten.tanh.default: lambda x: torch.sigmoid(x * 2) * 2 - 1
    }
