"""A summary says what its docstring says. The expected texts are worked out by hand."""

import math
import re

import pytest
import torch

from torch_atlas.features.python_api.extract.docs import first_sentence


@pytest.mark.parametrize(
    "sentence",
    [
        r"Reads \input{x} and \frac{a}{b}.",
        r"Loads C:\temp\new, split at \n.",
        "Maps {a: 1} to {}.",
        "Calls f(*args, **kwargs) for a*b*c.",
        "Gives x_ and _y, or 2 ** n.",
        "Has <b>tags</b> & an odd ` quote.",
        "Doubles it!",
        "Counts 1, 2, ...",
        "把它加倍。",
    ],
)
def test_what_is_no_markup_stays_as_it_was_written(sentence):
    assert first_sentence(sentence) == sentence


@pytest.mark.parametrize(
    ("doc", "sentence"),
    [
        (r"Runs ``f(*a, **{'b': '\n'})`` on *each* **row**.", r"Runs f(*a, **{'b': '\n'}) on each row."),
        ("Prints ``Done. Bye`` once. Then more.", "Prints Done. Bye once."),
        ("See :ref:`the notes <some-label>` and `this <https://example.org>`_.", "See the notes and this."),
        (r"Is :code:`a<b>` or :math:`\input{x} + \mu`.", r"Is a<b> or \input{x} + μ."),
        (r"Has :math:`\lceil \frac{\text{end} - \text{start}}{\text{step}} \rceil`.", "Has ⌈ (end - start) / step ⌉."),
        (r"Is :math:`\frac{a}{b}^2 + e^{x + 1} + \frac{1}{2x}`.", "Is (a / b)^2 + e^(x + 1) + 1 / (2x)."),
        ("Turns \u202eevil\u202c \x1b[31mred\u200b.", r"Turns \u202eevil\u202c \x1b[31mred\u200b."),
        ("加" * 300, "加" * 240 + " ..."),
    ],
)
def test_markup_goes_and_its_text_stays(doc, sentence):
    assert first_sentence(doc) == sentence


@pytest.mark.pinned
@pytest.mark.parametrize("name", ["sigmoid", "tanh", "softsign", "logsigmoid"])
def test_a_formula_in_a_summary_computes_what_pytorch_does(name):
    function = getattr(torch.nn.functional, name)
    formula = first_sentence(function.__doc__).rpartition("=")[2].rstrip(".")
    python = re.sub(r"\|(\w)\|", r"abs(\1)", formula)
    value = eval(python, {"exp": math.exp, "log": math.log, "x": -0.5, "x_i": -0.5})
    assert value == pytest.approx(function(torch.tensor(-0.5)).item())
