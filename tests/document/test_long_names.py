from torch_atlas.document.urls import slug


def test_long_names_that_differ_only_at_their_end_get_different_file_names():
    one, other = (slug("a" * 1000 + end) for end in "bc")
    assert one != other
    # Common file systems allow 255 bytes, and a suffix follows.
    assert len(f"{one}.html") <= 255
