from torch_atlas.document.plain import plain
from torch_atlas.features.quantization.benchmarks import pages
from torch_atlas.features.quantization.benchmarks.records import (
    Benchmarks,
    Contender,
    PathResult,
    Shape,
    ShapeResult,
    Timing,
)


def test_a_speed_up_is_the_time_of_float32_over_that_of_the_contender():
    contender = Contender("x86", "static", Timing(2, 0.5), weight_bytes=6, error_db=30)
    result = ShapeResult(Shape(1, 2, 3), Timing(8, 1), 24, (contender,))
    rows = pages.table(Benchmarks("2.13.0", "", "", "", 1, 1, (result,))).rows
    assert [[plain(cell) for cell in each.cells] for each in rows] == [
        ["1×2×3", "eager", "float32", "8.0", "1.0", "1.00", "24", ""],
        ["1×2×3", "x86", "static", "2.0", "0.5", "4.00", "6", "30"],
    ]


def test_the_fastest_is_named_for_each_shape_and_is_never_noise():
    def at(batch, static, pt2e):
        paths = (
            PathResult("PT2E static", True, Timing(pt2e, 0), error_db=30),
            PathResult("bfloat16", False, Timing(0.1, 0), error_db=1),
            PathResult("float32", True, raised="No compiler"),
        )
        return ShapeResult(
            Shape(batch, 2, 3), Timing(8, 1), 24, (Contender("x86", "static", Timing(static, 0), 6, 35),), paths
        )

    results = Benchmarks("2.13.0", "", "", "", 1, 1, (at(1, 9, 10), at(2, 2, 4), at(3, 2, 1), at(4, 2, 1)))
    assert [[plain(cell) for cell in each.cells] for each in next(pages.fastest_blocks(results)).rows[:3]] == [
        ["1×2×3", "float32, eager", "1.00", "exact", "float32, eager", "1.00", "exact"],
        ["2×2×3", "x86 static", "4.00", "35", "PT2E static, compiled", "2.00", "30"],
        ["3×2×3", "PT2E static, compiled", "8.00", "30", "PT2E static, compiled", "8.00", "30"],
    ]
    assert pages.wins_sentence(results).startswith("Of 4 shapes, the fastest is PT2E static, compiled at 2;")
    assert "raises No compiler" in plain(pages.table(results).rows[4].cells[3])


def test_timings_from_a_cpu_without_vnni_say_so():
    without, unknown = (Benchmarks("2.13.0", "", "", "", 1, 1, lacks_vnni=lacks) for lacks in (True, False))
    assert "lacks VNNI" in plain(pages.machine(without).text)
    assert "VNNI" not in plain(pages.machine(unknown).text)
