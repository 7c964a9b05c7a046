"""Each operation of a pattern is called in the form that most real architectures use."""

import ast
import pkgutil

import pytest
import torch

from architectures.grouping import form_of
from architectures.real_calls import RealCall, described, results_of
from torch_atlas.calls.extract.patterns.models import bare_call
from torch_atlas.calls.extract.real_forms import values_of
from torch_atlas.calls.patterns import Pattern, python_name_of, seeded_model, usage_of
from torch_atlas.features.quantization.pt2e.parts import QUANTIZERS

pytestmark = pytest.mark.pinned


def form(item, constructor, arguments):
    def as_read(values):
        return values and described(values, lambda each: isinstance(each, torch.nn.Parameter))

    arguments = arguments[0], {name.replace("axis", "dim"): value for name, value in arguments[1].items()}
    function = pkgutil.resolve_name(python_name_of(item))
    function = function(*constructor[0], **constructor[1]).eval() if constructor else function
    with torch.no_grad():
        results = results_of(function(*arguments[0], **arguments[1]))
    return form_of(RealCall(python_name_of(item), *as_read(arguments), as_read(constructor), results))


def commonest_forms(item):
    """List those with nine tenths of the first one's users, so that one more architecture decides nothing.

    Only a call that gives floats can be quantized, and only one whose input is no weight has an activation.
    """
    found, most = [], 0
    for each in usage_of(item).forms:
        if len(each.users) < 0.9 * most:
            break
        args, kwargs = values_of(each.arguments)
        key = form(item, each.constructor and values_of(each.constructor), (args, kwargs))
        if key[2] == {torch.float32} and not isinstance(args[0] if args else None, torch.nn.Parameter):
            found.append(key)
            most = max(most, len(each.users))
    # What a single architecture does is no custom.
    return found if most > 1 else []


def written_forms(call, pattern):
    """Read the form of each operation from the text of a model."""
    exec(f"import operator, torch\n{seeded_model(call)}", scope := {})
    scope["self"] = scope["model"]

    def arguments(node):
        values = [eval(ast.unparse(each), scope) for each in (*node.args, *(each.value for each in node.keywords))]
        return values[: len(node.args)], dict(
            zip((each.arg for each in node.keywords), values[len(node.args) :], strict=True)
        )

    for node in (each for each in ast.walk(ast.parse(call.expression)) if isinstance(each, ast.Call)):
        name, (args, kwargs) = ast.unparse(node.func), arguments(node)
        if layer := call.members.get(name.removeprefix("self.")):
            made = ast.parse(layer, mode="eval").body
            yield ast.unparse(made.func), form(ast.unparse(made.func), arguments(made), (args, kwargs))
        elif name in pattern.items:
            yield name, form(name, None, (args, kwargs))
        else:
            method, tensor = f"torch.Tensor.{node.func.attr}", eval(ast.unparse(node.func.value), scope)
            yield method, form(method, None, ([tensor, *args], kwargs))


def test_each_operation_has_its_commonest_real_form(facts):
    chosen = [each for each in facts.get(QUANTIZERS, "xnnpack").targets.values() if each.calls]
    # BatchNorm1d and the layer before it have to agree on a rank, whichever each has most often.
    chosen = [each for each in chosen if "torch.nn.BatchNorm1d" not in each.pattern.items]
    real = {item: commonest_forms(item) for item in {item for each in chosen for item in each.pattern.items}}
    with torch.no_grad():
        written = [(each.call, *found) for each in chosen for found in written_forms(each.call, each.pattern)]
    compared = [(call.text, item, found in real[item]) for call, item, found in written if real[item]]
    assert [(text, item) for text, item, is_real in compared if not is_real] == []
    assert len(compared) > 200


def test_a_call_with_its_required_arguments_alone_is_kept_beside_the_real_one():
    assert bare_call(Pattern("torch.nn.functional.max_pool2d")).text == "torch.nn.functional.max_pool2d(x, 2)"
    assert bare_call(Pattern("torch.nn.Tanh")) is None


def test_the_users_of_a_chain_call_all_its_parts():
    convolution, norm = (Pattern(f"torch.nn.{each}") for each in ("Conv2d", "BatchNorm2d"))
    both = Pattern(norm.item, (convolution,)).users
    assert both == [each for each in usage_of(norm.item).direct if each in usage_of(convolution.item).direct]
    assert 0 < len(both) < len(convolution.users)
    assert Pattern("operator.add").users == list(usage_of("torch.Tensor.__add__").direct) != []
