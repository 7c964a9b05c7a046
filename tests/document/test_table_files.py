import csv
import io
import json

import pytest

from torch_atlas.document.elements import Table, column, row
from torch_atlas.document.table_files import table_files


@pytest.mark.parametrize("cell", ["=1+1", "+1", "-1+1", "@SUM(A1)", "\t=1", "  =1"])
def test_a_cell_never_turns_into_a_formula(cell):
    files = table_files(Table((column("a"), column("b")), (row(cell, 'x,"y"\nz'),), name="t"))
    assert list(csv.reader(io.StringIO(files["tables/t.csv"]))) == [["a", "b"], [f"'{cell}", 'x,"y"\nz']]
    assert json.loads(files["tables/t.json"]) == [{"a": cell, "b": 'x,"y"\nz'}]
