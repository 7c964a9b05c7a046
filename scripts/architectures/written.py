"""Architectures of kinds that transformers and timm lack, each as it is usually written in torch.nn."""

import math
from collections.abc import Callable
from typing import Any

import torch
from torch import nn
from torch.nn import functional

from sample_models import Sample, audio, graph_network, lstm, model_of, recommender, seeded, unet
from torch_atlas.calls.architectures import Field

WRITTEN: dict[str, tuple[Callable[[], Sample], Field]] = {
    "lstm": (lstm, "language"),
    "recommender": (recommender, "other"),
    "graph_network": (graph_network, "other"),
    "audio": (audio, "speech"),
    "unet": (unet, "vision"),
}


def _listed(field: Field) -> Callable[[Callable[[], Sample]], Callable[[], Sample]]:
    def add(make: Callable[[], Sample]) -> Callable[[], Sample]:
        WRITTEN[make.__name__] = (seeded(make), field)
        return WRITTEN[make.__name__][0]

    return add


def _tokens(*shape: int) -> Any:
    return torch.randint(0, 20, shape)


@_listed("vision")
def diffusion_unet() -> Sample:
    def forward(self: Any, x: Any, step: Any, text: Any) -> Any:
        angles = step[:, None].float() * torch.exp(-math.log(10000) * torch.arange(16) / 16)[None, :]
        time = self.time(torch.cat([torch.cos(angles), torch.sin(angles)], dim=-1))
        skip = self.first(x)
        x = self.down(skip + self.block(skip) + time[:, :, None, None])
        tokens = x.flatten(2).transpose(1, 2)
        query, key, value = (
            each.view(2, -1, 4, 16).transpose(1, 2)
            for each in (self.query(self.norm(tokens)), *self.key_value(text).chunk(2, dim=-1))
        )
        tokens = tokens + functional.scaled_dot_product_attention(query, key, value).transpose(1, 2).reshape(2, -1, 64)
        hidden, gate = self.gated(tokens).chunk(2, dim=-1)
        x = (hidden * functional.gelu(gate)).transpose(1, 2).reshape(x.shape)
        return self.last(torch.cat([functional.interpolate(x, scale_factor=2.0, mode="nearest"), skip], dim=1))

    model = model_of(
        forward,
        time=nn.Sequential(nn.Linear(32, 64), nn.SiLU(), nn.Linear(64, 64)),
        first=nn.Conv2d(4, 64, 3, padding=1),
        block=nn.Sequential(nn.GroupNorm(32, 64), nn.SiLU(), nn.Conv2d(64, 64, 3, padding=1)),
        down=nn.Conv2d(64, 64, 3, stride=2, padding=1),
        norm=nn.LayerNorm(64),
        query=nn.Linear(64, 64, bias=False),
        key_value=nn.Linear(48, 128, bias=False),
        gated=nn.Linear(64, 128),
        last=nn.Sequential(nn.GroupNorm(32, 128), nn.SiLU(), nn.Conv2d(128, 4, 3, padding=1)),
    )
    return model, (torch.randn(2, 4, 24, 24), _tokens(2), torch.randn(2, 7, 48))


@_listed("language")
def seq2seq() -> Sample:
    def forward(self: Any, source: Any, target: Any) -> Any:
        memory, state = self.encoder(self.embed(source))
        state = self.decoder(self.embed(target), state[0])
        weights = functional.softmax(torch.bmm(memory, state.unsqueeze(2)), dim=1)
        return functional.log_softmax(self.head(torch.tanh((weights * memory).sum(1) + state)), dim=-1)

    layers = {"encoder": nn.GRU(12, 16, batch_first=True), "decoder": nn.GRUCell(12, 16), "head": nn.Linear(16, 20)}
    return model_of(forward, embed=nn.Embedding(20, 12), **layers), (_tokens(2, 5), _tokens(2))


@_listed("other")
def dlrm() -> Sample:
    def forward(self: Any, dense: Any, indices: Any, offsets: Any) -> Any:
        dense = self.bottom(dense)
        features = torch.stack([dense, self.users(indices, offsets), self.items_seen(indices, offsets)], dim=1)
        rows, columns = torch.tril_indices(3, 3, -1)
        pairs = torch.bmm(features, features.transpose(1, 2))[:, rows, columns]
        return torch.sigmoid(self.top(torch.cat([dense, pairs], dim=1)))

    bags = {name: nn.EmbeddingBag(20, 16, mode="sum") for name in ("users", "items_seen")}
    model = model_of(forward, bottom=nn.Sequential(nn.Linear(13, 16), nn.ReLU()), top=nn.Linear(19, 1), **bags)
    return model, (torch.randn(4, 13), _tokens(9), torch.tensor([0, 2, 3, 7]))


@_listed("other")
def graph_convolution() -> Sample:
    def forward(self: Any, x: Any, edges: Any) -> Any:
        source, target = edges[0], edges[1]
        scale = x.new_zeros(20).scatter_add_(0, target, x.new_ones(30)).clamp(min=1).pow(-0.5)
        messages = self.linear(x).index_select(0, source) * (scale[source] * scale[target]).view(-1, 1)
        return functional.log_softmax(x.new_zeros(20, 7).index_add_(0, target, messages), dim=1)

    return model_of(forward, linear=nn.Linear(12, 7)), (torch.randn(20, 12), _tokens(2, 30))


@_listed("other")
def graph_attention() -> Sample:
    def forward(self: Any, x: Any, edges: Any) -> Any:
        source, target = edges.unbind(0)
        x = self.linear(x)
        scores = functional.leaky_relu(self.score(torch.cat([x[source], x[target]], dim=-1)), 0.2).squeeze(-1)
        largest = x.new_zeros(20).scatter_reduce(0, target, scores, "amax", include_self=False)
        weights = (scores - largest[target]).exp()
        weights = weights / x.new_zeros(20).scatter_add(0, target, weights)[target]
        places = target.unsqueeze(-1).expand(-1, 8)
        return functional.elu(torch.zeros_like(x).scatter_add(0, places, weights.unsqueeze(-1) * x[source]))

    return model_of(forward, linear=nn.Linear(12, 8), score=nn.Linear(16, 1)), (torch.randn(20, 12), _tokens(2, 30))


@_listed("speech")
def mel_front_end() -> Sample:
    def forward(self: Any, sound: Any) -> Any:
        power = torch.stft(sound, 400, 160, window=torch.hann_window(400), return_complex=True).abs() ** 2
        mel = torch.clamp(self.filters.weight @ power, min=1e-10).log10()
        return (torch.maximum(mel, mel.max() - 8.0) + 4.0) / 4.0

    return model_of(forward, filters=nn.Linear(201, 80, bias=False)), (torch.randn(2, 1600),)


@_listed("speech")
def speech_recognizer() -> Sample:
    def forward(self: Any, spectrum: Any) -> Any:
        frames, _ = self.recurrent(self.convolve(spectrum).flatten(1, 2).permute(2, 0, 1))
        return self.head(frames).log_softmax(-1)

    convolve = nn.Sequential(nn.Conv2d(1, 4, (5, 3), 2, (2, 1)), nn.BatchNorm2d(4), nn.Hardtanh(0, 20))
    model = model_of(forward, convolve=convolve, recurrent=nn.LSTM(32, 12, bidirectional=True), head=nn.Linear(24, 29))
    return model, (torch.randn(2, 1, 16, 10),)


@_listed("language")
def transformer_translator() -> Sample:
    def forward(self: Any, source: Any, target: Any) -> Any:
        mask = nn.Transformer.generate_square_subsequent_mask(5)
        return self.head(self.body(self.embed(source), self.embed(target), tgt_mask=mask, tgt_is_causal=True))

    body = nn.Transformer(32, 4, 1, 1, 64, batch_first=True)
    model = model_of(forward, embed=nn.Embedding(20, 32), body=body, head=nn.Linear(32, 20))
    return model, (_tokens(2, 7), _tokens(2, 5))


@_listed("speech")
def vocoder() -> Sample:
    up = nn.Conv1d(80, 32, 7, padding=3), nn.LeakyReLU(0.1), nn.ConvTranspose1d(32, 16, 8, 4, 2), nn.LeakyReLU(0.1)
    out = nn.ReflectionPad1d(3), nn.Conv1d(16, 16, 3, dilation=3), nn.Conv1d(16, 1, 7, padding=3), nn.Tanh()
    return nn.Sequential(*up, *out), (torch.randn(2, 80, 12),)


@_listed("vision")
def dcgan() -> Sample:
    first = nn.ConvTranspose2d(100, 32, 4, bias=False), nn.BatchNorm2d(32), nn.ReLU(inplace=True)
    return nn.Sequential(*first, nn.ConvTranspose2d(32, 3, 4, 2, 1, bias=False), nn.Tanh()), (
        torch.randn(2, 100, 1, 1),
    )


@_listed("vision")
def style_transfer() -> Sample:
    down = nn.ReflectionPad2d(1), nn.Conv2d(3, 16, 3, 2), nn.InstanceNorm2d(16, affine=True), nn.ReLU()
    up = nn.Upsample(scale_factor=2), nn.ReflectionPad2d(1), nn.Conv2d(16, 3, 3)
    return nn.Sequential(*down, *up), (torch.randn(2, 3, 24, 24),)


@_listed("vision")
def super_resolution() -> Sample:
    layers = nn.Conv2d(3, 16, 5, padding=2), nn.PReLU(16), nn.Conv2d(16, 12, 3, padding=1), nn.PixelShuffle(2)
    return nn.Sequential(*layers), (torch.randn(2, 3, 24, 24),)


@_listed("vision")
def unet3d() -> Sample:
    def forward(self: Any, x: Any) -> Any:
        skip = self.first(x)
        coarse = self.down(skip)
        smooth = functional.interpolate(coarse, scale_factor=2, mode="trilinear")
        return self.last(torch.cat([self.up(coarse), smooth, skip], dim=1))

    first = nn.Sequential(nn.Conv3d(1, 6, 3, padding=1), nn.BatchNorm3d(6), nn.ReLU())
    layers = {"down": nn.MaxPool3d(2), "up": nn.ConvTranspose3d(6, 4, 2, 2), "last": nn.Conv3d(16, 3, 1)}
    return model_of(forward, first=first, **layers), (torch.randn(2, 1, 8, 8, 8),)


@_listed("vision")
def point_cloud() -> Sample:
    def forward(self: Any, points: Any) -> Any:
        nearest = torch.cdist(points, points).topk(4, largest=False).indices
        neighbours = points[torch.arange(2).view(-1, 1, 1), nearest].mean(2)
        return self.head(torch.max(self.features((neighbours - points).transpose(1, 2)), 2)[0])

    features = nn.Sequential(nn.Conv1d(3, 16, 1), nn.BatchNorm1d(16), nn.ReLU())
    return model_of(forward, features=features, head=nn.Linear(16, 10)), (torch.randn(2, 32, 3),)


@_listed("vision")
def spatial_transformer() -> Sample:
    def forward(self: Any, x: Any) -> Any:
        grid = functional.affine_grid(self.locate(x).view(-1, 2, 3), x.size(), align_corners=False)
        return functional.grid_sample(x, grid, align_corners=False)

    locate = nn.Sequential(nn.Conv2d(1, 8, 7), nn.MaxPool2d(2, stride=2), nn.ReLU(), nn.Flatten(), nn.Linear(200, 6))
    return model_of(forward, locate=locate), (torch.randn(2, 1, 16, 16),)
