import json
import unicodedata

from hypothesis import given
from hypothesis import strategies as st

from torch_atlas.document.visible import visible, visible_json


def test_every_character_that_unicode_lets_reorder_text_is_spelled_out():
    kinds = ("LRE", "RLE", "LRO", "RLO", "PDF", "LRI", "RLI", "FSI", "PDI")
    reordering = "".join(chr(each) for each in range(0x10000) if unicodedata.bidirectional(chr(each)) in kinds)
    assert len(reordering) == len(kinds)
    assert visible(reordering) == ascii(reordering)[1:-1]


def test_the_joiners_that_words_and_emoji_need_stay():
    assert visible(text := "می\u200cشود 👩\u200d💻") == text


@given(st.text('\\ubfrn001é🚀"\b\f\r\n\x1b\x7f\x85\u202e'), st.booleans())
def test_json_is_spelled_out_as_its_strings_are(text, only_ascii):
    data = json.dumps({text: [text, 1]}, ensure_ascii=only_ascii).encode()
    assert json.loads(visible_json(data)) == {visible(text): [visible(text), 1]}
