"""Questions about Python names, each answered in one lookup."""

import re

import pytest

from support.browser import text_in

pytestmark = pytest.mark.pinned

QUESTIONS = {
    "nn.LSTM": [r"x.shape\[1\] is fixed at 4: the decomposition of aten.lstm.input unrolls a loop over it"],
    "nn.GRU": [r"x.shape\[1\] is fixed at 4: the decomposition of aten.gru.input unrolls a loop over it"],
    "F.interpolate": [
        r"Export records aten.upsample_nearest2d.vec",
        r"mode='bilinear' [^:]*Export records and keeps: upsample_bilinear2d.vec",
    ],
    "nn.BatchNorm2d": [
        r"The default table leaves aten._native_batch_norm_legit_no_training",
        r"in training mode Export records: .*_native_batch_norm_legit_functional",
    ],
}


@pytest.mark.parametrize(("query", "answers"), QUESTIONS.items(), ids=QUESTIONS)
def test_question(desk, query, answers):
    in_view = text_in(desk.look_up(query))
    assert [answer for answer in answers if not re.search(answer, in_view)] == [], in_view[:3000]
