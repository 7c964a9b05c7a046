from torch_atlas.document import marks
from torch_atlas.document.elements import Code, PageRef
from torch_atlas.document.phrases import prose


def test_prose_reads_markup_in_its_template_and_never_in_a_value():
    made = prose("Call `f({}, [1])` on {}, as [this](a/b#c) and [that](d) say.", "`x` [y](z) {}")
    assert made.text == (
        *("Call ", Code("f({}, [1])"), " on ", "`x` [y](z) {}", ", as "),
        *(PageRef("a/b", "this", "c"), " and ", PageRef("d", "that"), " say."),
    )


def test_the_order_of_the_marks_does_not_follow_that_of_the_imports(monkeypatch):
    before = marks.sorted_marks()
    monkeypatch.setattr(marks, "MARKS", dict(reversed(marks.MARKS.items())))
    assert marks.sorted_marks() == before
    assert list(dict.fromkeys(style.evidence for _, style in before)) == ["declared", "observed", "unknown"]
