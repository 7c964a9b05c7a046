import pytest
import torch

from torch_atlas.calls.extract.overloads.parsing import example_from
from torch_atlas.features.export.parts import TRACES


def test_every_exported_example_is_made_again_from_its_text(full_facts):
    traces = full_facts.get(TRACES)
    texts = {
        call.text
        for name in traces.targets
        for call, result in traces.exports(name)
        if not result.error and not name.startswith("higher_order.")
    }
    assert len(texts) > 500
    assert [text for text in texts if example_from(text).text != text] == []


def test_values():
    found = example_from(
        "from=f16[2, 3] strides [1, 2], at=[None, i64[]], p=-inf, eq='a=b[]', dtype=torch.int8"
    ).fresh()
    assert (found["from"].dtype, found["from"].stride()) == (torch.float16, (1, 2))
    assert found["at"][0] is None and found["at"][1].shape == ()
    assert (found["p"], found["eq"], found["dtype"]) == (-float("inf"), "a=b[]", torch.int8)


@pytest.mark.parametrize("text", ["self=sparse_coo f32[2]", "generator=<Generator>", "x=print(1)"])
def test_what_a_text_does_not_describe_is_refused(text):
    with pytest.raises(ValueError):
        example_from(text)
