from torch_atlas.features.op_sets.readers.files import read_op_set_file


def test_a_quoted_cell_may_follow_a_space_as_people_type_it(tmp_path):
    (path := tmp_path / "ops.csv").write_text('op, dtypes, supported\nsin, "fp32, fp16", yes\ncos, "fp32, fp64", no\n')
    found = [(each.text, sorted(each.dtypes), each.supported) for each in read_op_set_file(path)]
    assert found == [("sin", ["float16", "float32"], True), ("cos", ["float32", "float64"], False)]
