"""Arguments that we wrote, where inputs must fit each other in ways that no schema tells, or no sample is ordinary.

Each function gives values by argument name, for all overloads whose name matches. The rest are guessed.
"""

import inspect
import re
from collections.abc import Callable, Iterator
from typing import Any

import torch

Values = Iterator[dict[str, Any]]
_ValuesFor = Callable[[str], Values]
_WRITERS: list[tuple[re.Pattern[str], _ValuesFor]] = []


def written_for(overload: str) -> Values:
    for pattern, writer in _WRITERS:
        if pattern.match(overload.removeprefix("aten.")):
            yield from writer(overload)


def _covers(pattern: str) -> Callable[[_ValuesFor], _ValuesFor]:
    def register(writer: _ValuesFor) -> _ValuesFor:
        _WRITERS.append((re.compile(pattern), writer))
        return writer

    return register


def _random(*shape: int) -> torch.Tensor:
    return torch.rand(shape) + 0.1


def _each(names: str, *shape: int) -> dict[str, Any]:
    return {name: _random(*shape) for name in names.split()}


def _spatial_rank(overload: str) -> int:
    return int(found[1]) if (found := re.search(r"([123])d", overload)) else 2


def _gates(overload: str) -> int:
    return 4 if "lstm" in overload else 3 if "gru" in overload else 1


@_covers(r"(lstm|gru|rnn_tanh|rnn_relu)\.")
def _recurrent_layers(overload: str) -> Values:
    width = 2 * _gates(overload)
    for directions in (1, 2):
        state = _random(directions, 2, 2)
        layer = [_random(width, 3), _random(width, 2), _random(width), _random(width)]
        yield {
            "input": _random(2, 2, 3),
            "data": _random(3, 3),
            "batch_sizes": torch.tensor([2, 1]),
            "hx": [state, state.clone()] if "lstm" in overload else state,
            "params": layer * directions,
            "has_biases": True,
            "num_layers": 1,
            "dropout": 0.0,
            "train": False,
            "bidirectional": directions == 2,
            "batch_first": False,
        }


@_covers(r"(lstm|gru|rnn_tanh|rnn_relu)_cell\.")
def _recurrent_cells(overload: str) -> Values:
    width = 2 * _gates(overload)
    state = [_random(2, 2), _random(2, 2)] if "lstm" in overload else _random(2, 2)
    yield {"input": _random(2, 3), "hx": state, "w_ih": _random(width, 3), "w_hh": _random(width, 2)}


@_covers(r"_thnn_differentiable_")
def _recurrent_gradients(overload: str) -> Values:
    width = 2 * _gates(overload)
    yield (
        _each("grad_hy grad_cy cx cy hx", 2, 2)
        | _each("input_gates hidden_gates", 2, width)
        | _each("input_bias hidden_bias", width)
    )


@_covers(r".*batch_norm")
def _batch_norms(overload: str) -> Values:
    statistics = _each("weight bias running_mean running_var save_mean save_var save_invstd save_var_transform", 3)
    values = statistics | _each("input grad_out grad_output", 2, 3, 4, 4) | {"eps": 1e-5, "momentum": 0.1}
    # A backward pass may work these out again, so they must be those of the input.
    variance, mean = torch.var_mean(values["input"], (0, 2, 3), correction=0)
    values |= {"save_mean": mean} | dict.fromkeys(("save_var", "save_invstd"), (variance + 1e-5).rsqrt())
    values |= {"reserve": torch.zeros(0, dtype=torch.uint8), "impl_index": 0, "cudnn_enabled": True}
    # Without running statistics, evaluation mode reads memory that is not there.
    for training in (True,) if "no_stats" in overload else (False, True):
        yield values | dict.fromkeys(("training", "train", "update"), training)


@_covers(r"_?upsample_\w+\.vec")
def _upsampling(overload: str) -> Values:
    rank = _spatial_rank(overload)
    image = _random(2, 2, *(4,) * rank)
    yield {"input": image, "output_size": [6] * rank, "scale_factors": None}
    yield {"input": image, "output_size": None, "scale_factors": [2.0] * rank}


@_covers(r"_?upsample_\w+\.(?!vec)")
def _upsampling_by_size(overload: str) -> Values:
    rank = _spatial_rank(overload)
    small, large = [2, 2, *(4,) * rank], [2, 2, *(6,) * rank]
    yield {"self": _random(*small), "grad_output": _random(*large), "output_size": large[2:], "input_size": small}


@_covers(r"_?(adaptive_)?(avg|max)_pool\dd(_with_indices)?\.")
def _pools(overload: str) -> Values:
    rank = _spatial_rank(overload)
    yield {"self": _random(2, 3, *(6,) * rank), "kernel_size": [2] * rank, "output_size": [3] * rank}


@_covers(r"(repeat|tile|index_fill_?|fill_?)\.")
def _matrices(overload: str) -> Values:
    values = {"self": _random(3, 4), "repeats": [2, 2], "dims": [2, 2]}
    yield values | ({"value": torch.tensor(2.0)} if "Tensor" in overload else {})


@_covers(r"(amax|amin|(special|_safe)?_?(log_)?softmax)\.")
def _along_rows(overload: str) -> Values:
    yield {"self": _random(3, 5), "dim": 1 if "softmax" in overload else [1]}


@_covers(r"scaled_dot_product_attention\.")
def _masked_attention(overload: str) -> Values:
    yield _each("query key value", 2, 2, 3, 4) | {"attn_mask": torch.ones(3, 3, dtype=torch.bool).tril()}


@_covers(r"linear\.")
def _layers(overload: str) -> Values:
    for batch in ((2,), (2, 5)):
        yield {"input": _random(*batch, 3), "weight": _random(4, 3)}


@_covers(r"reshape(_as)?\.")
def _merged_dimensions(overload: str) -> Values:
    yield {"self": _random(2, 3, 4), "shape": [2, 12], "other": _random(2, 12)}


@_covers(r"(linalg_)?matrix_power")
def _powers(overload: str) -> Values:
    yield {"self": _random(3, 3) + torch.eye(3), "n": 2}


@_covers(r"einsum\.")
def _products(overload: str) -> Values:
    yield {"equation": "bij,bjk->bik", "tensors": [_random(2, 3, 4), _random(2, 4, 5)]}


@_covers(r"(_unsafe)?_?index_put")
def _indexed_writes(overload: str) -> Values:
    yield {"self": _random(4, 3), "indices": [torch.tensor([0, 2])], "values": _random(2, 3)}


@_covers(r"(meshgrid|broadcast_tensors|atleast_\dd\.Sequence|block_diag)")
def _tensor_lists(overload: str) -> Values:
    shapes = [(3,), (4,)] if "meshgrid" in overload else [(2, 3), (3,)] if "broadcast" in overload else [(2, 3)] * 2
    yield {"tensors": [_random(*shape) for shape in shapes], "indexing": "ij"}


@_covers(r"heaviside_?\.")
def _equal_shapes(overload: str) -> Values:
    yield {"self": _random(2, 3) - 0.6, "values": _random(2, 3)}


@_covers(r"contiguous\.")
def _transposed(overload: str) -> Values:
    yield {"self": _random(3, 2).mT}


@_covers(r"tensordot\.")
def _last_two_with_first_two(overload: str) -> Values:
    yield {"self": _random(2, 3, 4), "other": _random(3, 4, 2), "dims_self": [1, 2], "dims_other": [0, 1]}


@_covers(r"istft\.")
def _spectrum_and_window(overload: str) -> Values:
    yield {"self": _random(2, 5, 6).to(torch.complex64), "n_fft": 8, "window": _random(8)}


@_covers(r"stft\.")
def _signals(overload: str) -> Values:
    yield {"self": _random(2, 32), "n_fft": 8, "return_complex": True}


@_covers(r"(nan)?quantile\.(default|out)")
def _quantiles(overload: str) -> Values:
    yield {"self": _random(3, 5), "q": torch.tensor([0.25, 0.75])}


@_covers(r"affine_grid_generator")
def _grids(overload: str) -> Values:
    yield {"theta": _random(2, 2, 3), "grad": _random(2, 4, 4, 2), "size": [2, 2, 4, 4]}


@_covers(r"col2im")
def _columns(overload: str) -> Values:
    yield {"self": _random(2, 8, 9), "output_size": [4, 4], "kernel_size": [2, 2]}


@_covers(r"clip_?\.")
def _bounds(overload: str) -> Values:
    yield {"self": 4 * torch.randn(3, 3)} | (_each("min max", 3, 3) if "Tensor" in overload else {"min": 0, "max": 1})


@_covers(r"type_as\.|to\.other|view\.dtype")
def _conversions(overload: str) -> Values:
    yield {"other": _random(3, 3).double(), "dtype": torch.int32}


@_covers(r"float_power_\.")
def _doubles(overload: str) -> Values:
    yield {"self": _random(3, 3).double()}


@_covers(r"_(int_mm|weight_int8pack_mm)\.")
def _integer_products(overload: str) -> Values:
    integers = torch.ones(32, 32, dtype=torch.int8)
    yield {"self": integers if "_int_mm" in overload else _random(2, 32), "mat2": integers, "scales": _random(32)}


@_covers(r"_pack_padded_sequence\.|_pad_packed_sequence\.")
def _sequences(overload: str) -> Values:
    yield {"input": _random(2, 2, 3), "data": _random(3, 3), "total_length": 2} | dict.fromkeys(
        ("lengths", "batch_sizes"), torch.tensor([2, 1])
    )


@_covers(r"_native_multi_head_attention|_transformer_encoder_layer_fwd")
def _attention(overload: str) -> Values:
    vectors = "proj_bias norm_weight_1 norm_bias_1 norm_weight_2 norm_bias_2 ffn_bias_1 ffn_bias_2"
    values = _each("query key value src", 2, 3, 4) | _each("proj_weight ffn_weight_1 ffn_weight_2", 4, 4)
    yield values | _each(vectors, 4) | {"qkv_weight": _random(12, 4), "qkv_bias": _random(12), "embed_dim": 4}


@_covers(r"_weight_norm")
def _weight_norms(overload: str) -> Values:
    yield _each("v saved_v grad_w", 3, 4) | _each("g saved_g saved_norms", 3, 1) | {"dim": 0}


@_covers(r"(_|slow_|thnn_|_slow_|_nnpack_spatial_|mkldnn_)?conv(olution|_transpose|_dilated|\dd)")
def _convolutions(overload: str) -> Values:
    rank = _spatial_rank(overload)
    values = (
        _each("self input ggI", 2, 2, *(6,) * rank)
        | _each("grad_output gO", 2, 2, *(4,) * rank)
        | _each("weight ggW", 2, 2, *(3,) * rank)
        | _each("bias ggb", 2)
        | {"bias_sizes": [2], "groups": 1, "transposed": False, "kernel_size": [3] * rank}
        | dict.fromkeys(("stride", "dilation"), [1] * rank)
        | {"padding": "valid" if re.search(r"_mode|\.padding", overload) else [0] * rank, "output_padding": [0] * rank}
    )
    yield values
    yield values | {"bias": None}


@_covers(r"_?embedding")
def _embeddings(overload: str) -> Values:
    yield {
        "weight": _random(4, 3),
        "self": _random(4, 3),
        "grad": _random(2, 3),
        "grad_output": _random(2, 3),
        "indices": torch.tensor([0, 2]),
        "offsets": torch.tensor([0, 1]),
        "offset2bag": torch.tensor([0, 1]),
        "bag_size": torch.tensor([1, 1]),
        "maximum_indices": torch.tensor([1, 1]),
        "per_sample_weights": None,
        "num_weights": 4,
        "mode": 0,
        "padding_idx": -1,
    }


@_covers(r".*fake_quant|_?(quantize|dequantize)_per_|quantized_decomposed\.|_fused_moving|fused_moving")
def _quantizers(overload: str) -> Values:
    by_channel = "channel" in overload
    as_tensors = by_channel or re.search(r"tensor_qparams|\.tensor|learnable|fused", overload)
    count = 3 if by_channel else 1
    zero_point = torch.zeros(count, dtype=torch.float32 if "learnable" in overload else torch.int32)
    values = {"quant_min": 0, "quant_max": 255, "axis": 0, "ch_axis": 0} | _each("self grad input", 3, 3)
    values |= {"dtype": torch.uint8 if "decomposed" in overload else torch.quint8}
    values |= dict.fromkeys(("scale", "scales"), torch.full([count], 0.1) if as_tensors else 0.1)
    values |= dict.fromkeys(("zero_point", "zero_points"), zero_point if as_tensors else 0)
    values |= dict.fromkeys(("observer_on", "fake_quant_on", "fake_quant_enabled"), torch.ones(1, dtype=torch.int64))
    values |= {"running_min": torch.zeros(1), "running_max": torch.ones(1)}
    if "dequantize" in overload:
        values["input"] = torch.ones(3, 3, dtype=torch.uint8)
    if overload.endswith("tensor2"):
        values |= {"quant_min": torch.tensor(0), "quant_max": torch.tensor(255)}
    yield values


@_covers(r"_fused_(adam|sgd|adagrad)")
def _optimizers(overload: str) -> Values:
    lists = "self grads exp_avgs exp_avg_sqs state_sums"
    values: dict[str, Any] = {name: [tensor] for name, tensor in _each(lists, 3).items()}
    optimizer = next(
        each for name, each in vars(torch.optim).items() if f"_{name.lower()}." in overload.replace("_.", ".")
    )
    defaults = {name: each.default for name, each in inspect.signature(optimizer).parameters.items()}
    defaults |= dict(zip(("beta1", "beta2"), defaults.get("betas", ()), strict=False))
    values |= {name: float(each) for name, each in defaults.items() if type(each) in (int, float)}
    if "tensor_lr" in overload.lower():
        values["lr"] = torch.tensor(values["lr"])
    yield values | {
        "momentum_buffer_list": [],
        "max_exp_avg_sqs": [],
        "state_steps": [torch.tensor(1.0)],
        "amsgrad": False,
    }


@_covers(r"_foreach_addc.*Tensor")
def _scalars_in_a_tensor(overload: str) -> Values:
    yield {"scalars": _random(2)}


@_covers(r"_?(nll_loss|multi_margin_loss)")
def _class_losses(overload: str) -> Values:
    spatial = (2, 2) if "2d" in overload else ()
    yield {
        "self": _random(2, 3, *spatial),
        "target": torch.ones(2, *spatial, dtype=torch.int64),
        "grad_output": _random(),
        "total_weight": torch.tensor(2.0),
        "weight": None,
        "p": 1,
        "reduction": 1,
        "ignore_index": -100,
    }
