"""Plots the timings as SVG that takes its text colour from the page."""

import io
import math
import re

from torch_atlas.document.elements import Picture
from torch_atlas.features.quantization.benchmarks.records import Benchmarks

# Told apart by shape as well, and dark and light enough for both colour schemes.
_STYLES = (("#2b7bd6", "o"), ("#d9730d", "s"), ("#1a9e6e", "^"), ("#c2509e", "D"), ("#8a8a1e", "v"), ("#7f7f7f", "X"))
_INK = "#010203"
_MOST_TICKS = 20


def speedup_plot(results: Benchmarks, title: str, labels: list[str]) -> Picture | None:
    """Plot these entrants, or return None with no timings or no matplotlib. The table has the same figures."""
    if not any(map(results.speedups, labels)):
        return None
    try:
        import matplotlib
        from matplotlib.figure import Figure
    except ImportError:
        return None
    inks = dict.fromkeys(("text.color", "axes.edgecolor", "axes.labelcolor", "xtick.color", "ytick.color"), _INK)
    with matplotlib.rc_context({**inks, "svg.hashsalt": title, "svg.fonttype": "none", "text.parse_math": False}):
        figure = Figure(figsize=(7, 5), layout="constrained")
        axes = figure.subplots()
        # Each shape gets the same width. On a scale of sizes, one tiny shape would take most of it.
        shapes = sorted({each.shape for each in results.results}, key=lambda shape: (shape.multiply_adds, shape))
        for index, label in enumerate(labels):
            points = sorted((shapes.index(shape), speedup) for shape, speedup in results.speedups(label))
            lossy = results.lossy_shapes(label)
            name = label + (f" (lossy at {lossy})" if lossy else "")
            colour, marker = _STYLES[index % len(_STYLES)]
            if points:
                axes.plot(
                    *zip(*points, strict=True), color=colour, marker=marker, markersize=4, linewidth=1, label=name
                )
        axes.axhline(1, color=_INK, linestyle="--", linewidth=1, label="break-even")
        axes.set(title=title, xlabel="batch × in × out, in order of multiply-adds", ylabel="speed-up over float32")
        ticks = range(0, len(shapes), math.ceil(len(shapes) / _MOST_TICKS))
        axes.set_xticks(ticks, [shapes[each].label for each in ticks], rotation=45, ha="right", rotation_mode="anchor")
        axes.set_yscale("log", base=2)
        axes.yaxis.set_major_formatter(lambda value, _: f"{value:g}×" if value >= 1 else f"1/{1 / value:g}×")
        axes.tick_params(which="minor", labelbottom=False, labelleft=False)
        figure.legend(frameon=False, loc="outside lower center", ncols=2)
        output = io.StringIO()
        figure.savefig(
            output, format="svg", transparent=True, metadata=dict.fromkeys(("Date", "Creator", "Format", "Type"))
        )
    svg = output.getvalue()
    svg = svg[svg.index("<svg") :].replace(_INK, "currentColor")
    # The style element would apply to the whole page, and the ids of groups repeat from plot to plot.
    svg = re.sub(r'<style.*?</style>|(?<=<g) id="[^"]*"', "", svg, flags=re.DOTALL)
    return Picture(f"{title}: speed-up over eager float32 against size. The table has the figures.", svg)
