"""The benchmark's plots, as SVG that takes its text colour from the page."""

import io
import re

from torch_atlas.document.elements import Picture
from torch_atlas.features.benchmarks.records import Benchmarks

# Told apart by shape as well, and dark and light enough for both colour schemes.
_STYLES = (("#2b7bd6", "o"), ("#d9730d", "s"), ("#1a9e6e", "^"), ("#c2509e", "D"), ("#8a8a1e", "v"))
_INK = "#010203"


def speedup_plot(results: Benchmarks, title: str, labels: list[str]) -> Picture | None:
    """None with no timings, and without matplotlib; the table has the same figures."""
    if not any(map(results.speedups, labels)):
        return None
    try:
        import matplotlib
        from matplotlib.figure import Figure
    except ImportError:
        return None
    inks = dict.fromkeys(("text.color", "axes.edgecolor", "axes.labelcolor", "xtick.color", "ytick.color"), _INK)
    with matplotlib.rc_context({**inks, "svg.hashsalt": title, "svg.fonttype": "none", "text.parse_math": False}):
        figure = Figure(figsize=(7, 4.4), layout="constrained")
        axes = figure.subplots()
        for index, label in enumerate(labels):
            points = sorted((shape.multiply_adds, speedup) for shape, speedup in results.speedups(label))
            colour, marker = _STYLES[index % len(_STYLES)]
            if points:
                axes.plot(
                    *zip(*points, strict=True), color=colour, marker=marker, markersize=4, linewidth=1, label=label
                )
        axes.axhline(1, color=_INK, linestyle="--", linewidth=1, label="break-even")
        axes.set(
            xscale="log",
            title=title,
            xlabel="multiply-adds",
            ylabel="speed-up over float32",
        )
        axes.set_yscale("log", base=2)
        axes.xaxis.set_major_formatter(lambda value, _: f"{value:.0e}".replace("e+0", "e").replace("e+", "e"))
        axes.yaxis.set_major_formatter(lambda value, _: f"{value:g}×")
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
