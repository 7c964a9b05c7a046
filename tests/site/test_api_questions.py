"""Questions about Python names, each answered in one lookup."""

import re

import pytest

pytestmark = pytest.mark.pinned

QUESTIONS = {
    "nn.LSTM": [r"x.shape\[0\] is fixed at 5: the decomposition of aten.lstm.input unrolls a loop over it"],
    "nn.GRU": [r"x.shape\[0\] is fixed at 5: the decomposition of aten.gru.input unrolls a loop over it"],
    "F.interpolate": [
        r"Export records aten.upsample_nearest2d.vec",
        r"mode='bilinear' Export records and keeps: upsample_bilinear2d.vec",
    ],
    "nn.BatchNorm2d": [r"eval mode Export records: batch_norm\S* .*_native_batch_norm_legit_no_training"],
}


@pytest.mark.parametrize(("query", "answers"), QUESTIONS.items(), ids=QUESTIONS)
def test_question(page, on_disk, query, answers):
    page.goto(f"{on_disk}index.html")
    with page.expect_navigation():
        page.keyboard.press("/")
        page.keyboard.insert_text(query)
        page.keyboard.press("Enter")
    in_view = " ".join(page.inner_text("[role=main]").split())
    assert [answer for answer in answers if not re.search(answer, in_view)] == [], in_view[:3000]
