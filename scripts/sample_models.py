"""Small models of different kinds, in eval mode, each with its inputs."""

from collections.abc import Callable
from typing import Any

import torch
from torch import nn
from torch.nn import functional

Sample = tuple[Any, tuple[Any, ...]]


def seeded(make: Callable[[], Sample]) -> Callable[[], Sample]:
    def made() -> Sample:
        torch.manual_seed(0)
        model, inputs = make()
        return model.eval(), inputs

    return made


def model_of(forward: Callable[..., Any], **layers: Any) -> Any:
    """``forward`` takes the model and its inputs."""
    return type("Model", (nn.ModuleDict,), {"forward": forward})(layers)


@seeded
def cnn() -> Sample:
    features = nn.Conv2d(3, 8, 3), nn.BatchNorm2d(8), nn.ReLU(), nn.MaxPool2d(2), nn.AdaptiveAvgPool2d(1)
    return nn.Sequential(*features, nn.Flatten(), nn.Linear(8, 4)), (torch.randn(2, 3, 16, 16),)


@seeded
def transformer() -> Sample:
    layer = nn.TransformerEncoderLayer(16, 2, 32, activation="gelu", batch_first=True)
    return nn.Sequential(nn.Embedding(20, 16), layer, nn.LayerNorm(16)), (torch.randint(0, 20, (2, 6)),)


@seeded
def lstm() -> Sample:
    model = model_of(
        lambda self, x: self.head(self.cell(x)[0]), cell=nn.LSTM(6, 8, batch_first=True), head=nn.Linear(8, 3)
    )
    return model, (torch.randn(2, 5, 6),)


@seeded
def unet() -> Sample:
    def forward(self: Any, x: Any) -> Any:
        larger = functional.interpolate(self.down(x), scale_factor=2, mode="bilinear")
        return self.up(torch.cat([larger, x], 1))

    down = nn.Sequential(nn.Conv2d(3, 4, 3, 2, 1), nn.GroupNorm(2, 4), nn.SiLU())
    return model_of(forward, down=down, up=nn.ConvTranspose2d(7, 2, 2, 2)), (torch.randn(2, 3, 8, 8),)


@seeded
def graph_network() -> Sample:
    def forward(self: Any, x: Any, target: Any) -> Any:
        return torch.zeros(3, 4).scatter_reduce(0, target[:, None].expand(-1, 4), self.message(x), "mean")

    return model_of(forward, message=nn.Linear(4, 4)), (torch.randn(6, 4), torch.tensor([0, 1, 1, 2, 2, 2]))


@seeded
def recommender() -> Sample:
    model = nn.Sequential(nn.EmbeddingBag(30, 8), nn.Linear(8, 8), nn.PReLU(), nn.Linear(8, 1), nn.Sigmoid())
    return model, (torch.randint(0, 30, (4, 5)),)


@seeded
def audio() -> Sample:
    def forward(self: Any, x: Any) -> Any:
        spectrum = torch.stft(x, 16, window=torch.hann_window(16), return_complex=True).abs()
        return self.layers(spectrum.log1p())

    return model_of(forward, layers=nn.Sequential(nn.Conv1d(9, 4, 3), nn.GLU(1))), (torch.randn(2, 64),)


@seeded
def video() -> Sample:
    layers = nn.Conv3d(2, 4, 3), nn.InstanceNorm3d(4), nn.LeakyReLU(), nn.MaxPool3d(2), nn.AvgPool3d(2)
    return nn.Sequential(*layers), (torch.randn(2, 2, 10, 10, 10),)


@seeded
def detector() -> Sample:
    def forward(self: Any, x: Any) -> Any:
        scores, places = self.head(x).flatten(1).softmax(1).topk(3)
        return scores.cummax(1).values, places

    return model_of(forward, head=nn.Sequential(nn.Conv2d(3, 4, 1), nn.Hardswish(), nn.PixelShuffle(2))), (
        torch.randn(2, 3, 4, 4),
    )


@seeded
def gaussian_process() -> Sample:
    def forward(self: Any, x: Any, y: Any) -> Any:
        features = self.features(x)
        return torch.linalg.solve(torch.exp(-torch.cdist(features, features)) + torch.eye(5), y)

    return model_of(forward, features=nn.Sequential(nn.Linear(3, 4), nn.Tanh())), (torch.randn(5, 3), torch.randn(5, 1))
