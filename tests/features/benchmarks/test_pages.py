from torch_atlas.document.plain import plain
from torch_atlas.features.benchmarks import pages
from torch_atlas.features.benchmarks.records import Benchmarks, Contender, Shape, ShapeResult, Timing


def test_a_speed_up_is_the_time_of_float32_over_that_of_the_contender():
    contender = Contender("x86", "static", Timing(2, 0.5), weight_bytes=6, error_db=30)
    result = ShapeResult(Shape(1, 2, 3), Timing(8, 1), 24, (contender,))
    rows = pages.table(Benchmarks("2.13.0", "", "", "", 1, 1, (result,))).rows
    assert [[plain(cell) for cell in each.cells] for each in rows] == [
        ["1×2×3", "", "float32", "8.0", "1.0", "1.00", "24", ""],
        ["1×2×3", "x86", "static", "2.0", "0.5", "4.00", "6", "30"],
    ]
