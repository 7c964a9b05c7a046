import pytest

from torch_atlas.features.python_api.extract.docs import first_sentence


@pytest.mark.parametrize(
    ("doc", "sentence"),
    [
        ("f(a, b) -> Tensor\n\nJoins :attr:`a`\nand ``b``. Then more.", "Joins a and b."),
        ("f(a) -> Tensor\nHalves it, e.g. One by one", "Halves it, e.g. One by one."),
        (".. warning::\n    Old.\n\nUses :func:`~torch.other` as follows:\n\n.. math::", "Uses other as follows."),
        (r"Tests :math:`\text{a} \leq b`, or :math:`a < b`.", "Tests a ≤ b, or a < b."),
        ("Args:\n    a: a tensor", ""),
    ],
)
def test_the_first_sentence_as_plain_text(doc, sentence):
    assert first_sentence(doc) == sentence
