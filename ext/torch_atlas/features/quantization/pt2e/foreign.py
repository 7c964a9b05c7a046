"""Keeps a snapshot's code out of the quantizers' scripts, unless we would write it. See ``core/foreign_code.py``."""

from collections.abc import Sequence

from msgspec.structs import replace

from torch_atlas.core.foreign_code import NOT_OURS, Vocabulary, known_or_commented_out
from torch_atlas.features.quantization.pt2e.records import Cell, Probed, Quantizer
from torch_atlas.features.quantization.pt2e.scripts import LOWERINGS


def checked_quantizer(quantizer: Quantizer, recordings: Sequence[Quantizer]) -> Quantizer:
    vocabulary = Vocabulary(probed.model for each in recordings for probed in each.patterns.values())
    recipes = {recipe for each in recordings for recipe in each.recipes.values()}

    def checked_cell(cell: Cell) -> Cell:
        is_ours = all(vocabulary.has_expression(f"torch.nn.{each}") for each in cell.neighbours)
        return cell if is_ours and (quantizer.lowering in LOWERINGS or not cell.lowered) else Cell("not-run", NOT_OURS)

    def checked(probed: Probed) -> Probed:
        cells = {
            mode: {place: checked_cell(cell) for place, cell in placed.items()} for mode, placed in probed.cells.items()
        }
        return replace(probed, model=vocabulary.checked(probed.model), cells=cells)

    return replace(
        quantizer,
        recipes={mode: known_or_commented_out(recipe, recipes) for mode, recipe in quantizer.recipes.items()},
        patterns={name: checked(probed) for name, probed in quantizer.patterns.items()},
    )
