from itertools import pairwise

import pytest
from lxml import etree

from torch_atlas.document.plain import plain
from torch_atlas.features.quantization.benchmarks import pages
from torch_atlas.features.quantization.benchmarks.plots import speedup_plot
from torch_atlas.features.quantization.benchmarks.records import (
    Benchmarks,
    Contender,
    PathResult,
    Shape,
    ShapeResult,
    Timing,
)


def timings(*results):
    return Benchmarks("2.13.0", "", "", "", 1, 1, results)


def result(shape, engine="x86", engine_db=35):
    paths = (
        PathResult("PT2E static", True, Timing(2, 0), error_db=17),
        PathResult("bfloat16", False, Timing(4, 0), error_db=50),
    )
    return ShapeResult(shape, Timing(8, 0), 4, (Contender(engine, "static", Timing(1, 0), 1, engine_db),), paths)


def test_a_lossy_winner_is_marked_and_followed_by_the_fastest_that_is_not():
    results = timings(result(Shape(1, 2, 3)), result(Shape(2, 2, 3), engine_db=19.9))
    first, second = ([plain(cell) for cell in each.cells[1:]] for each in next(pages.fastest_blocks(results)).rows)
    without = ["PT2E static, compiled lossy; Else bfloat16, eager: 2.00×", "4.00", "17"]
    assert first == ["x86 static", "8.00", "35", *without]
    assert second == ["x86 static lossy; Else bfloat16, eager: 2.00×", "8.00", "19.9", *without]
    assert pages.wins_sentence(results) == "Of 2 shapes, the fastest is x86 static at 1; x86 static lossy at 1."
    modes = [plain(each.cells[2]) for each in pages.table(results).rows[:4]]
    assert modes == ["float32", "static", "PT2E static lossy", "bfloat16"]


def test_the_wins_in_the_lead_add_up_to_the_shapes():
    results = timings(*(result(Shape(place + 1, 2, 3), engine) for place, engine in enumerate("aabbcde")))
    expected = "Of 7 shapes, the fastest is a static at 2; b static at 2; c static at 1; another at 2."
    assert pages.wins_sentence(results) == expected


def test_a_tiny_shape_takes_no_more_of_a_plot_than_any_other():
    shapes = Shape(64, 512, 512), Shape(1, 1, 1), Shape(512, 64, 512), Shape(64, 512, 256)
    plot = speedup_plot(timings(*map(result, shapes)), "Title", ["PT2E static, compiled"])
    svg = etree.fromstring(plot.svg)
    line = next(group for group in svg.iterfind(".//{*}g[@clip-path]") if len(group) == len(shapes))
    places = [float(marker.get("x")) for marker in line]
    steps = [right - left for left, right in pairwise(places)]
    assert steps == pytest.approx([(places[-1] - places[0]) / 3] * 3)
    texts = [each.text for each in svg.iterfind(".//{*}text")]
    assert texts[:4] == ["1×1×1", "64×512×256", "64×512×512", "512×64×512"]
    assert "PT2E static, compiled (lossy at 4)" in texts
