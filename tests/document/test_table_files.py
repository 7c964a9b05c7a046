import csv
import io
import json

import pytest

from torch_atlas.document.elements import Grid, GridRow, Mark, Ref, Table, column, row, text
from torch_atlas.document.phrases import the_rest
from torch_atlas.document.plain import plain
from torch_atlas.document.table_data import as_csv, as_json, data_of


@pytest.mark.parametrize("cell", ["=1+1", "+1", "-1+1", "@SUM(A1)", "\t=1", "  =1"])
def test_a_cell_never_turns_into_a_formula(cell):
    data = data_of(Table((column("a"), column("b")), (row(cell, 'x,"y"\nz'),), name="t"))
    assert list(csv.reader(io.StringIO(as_csv(data)))) == [["a", "b"], [f"'{cell}", 'x,"y"\nz']]
    assert json.loads(as_json(data)) == [{"a": cell, "b": 'x,"y"\nz'}]


def test_a_file_has_what_the_screen_shortens():
    cell = text(Ref("op", "aten.mul.Tensor", "mul"), the_rest(["aten.add.Tensor", "aten.neg.default"]))
    assert plain(cell) == "mul and 2 more"
    data = data_of(Table((column("a"), column("b")), (row("x", cell),)))
    assert json.loads(as_json(data)) == [{"a": "x", "b": "aten.mul.Tensor, aten.add.Tensor, aten.neg.default"}]


def test_a_grid_has_a_record_for_each_layer_that_says_something():
    rows = GridRow(("one",), ("xm", "")), GridRow(("two",), ("mm", "mx"))
    grid = Grid("Name", ("a", "b"), rows, {"x": Mark("raises"), "m": Mark("matches", "fine")}, ("CPU", "GPU"))
    assert list(csv.reader(io.StringIO(as_csv(data_of(grid))))) == [
        ["name", "layer", "a", "b"],
        ["one", "CPU", "raises", "fine"],
        ["two", "CPU", "fine", "fine"],
        ["two", "GPU", "fine", "raises"],
    ]
