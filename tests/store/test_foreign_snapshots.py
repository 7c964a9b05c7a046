"""A snapshot may come from someone else, so nothing in it is run, or offered as a script, unchecked."""

import ast
import functools
import shlex
from itertools import chain
from pathlib import PurePosixPath

import pytest
from msgspec import Struct, inspect
from msgspec.structs import astuple, replace

from support.commands import atlas, atlas_json, refusal
from support.facts import SNAPSHOT, Snapshot, live_facts, stored_facts
from support.small import small_snapshot
from torch_atlas.calls.call import Call
from torch_atlas.core.catalog import Catalog
from torch_atlas.core.errors import AtlasError
from torch_atlas.core.feature import additions_of, pages_of
from torch_atlas.core.foreign_code import NOT_OURS, Vocabulary
from torch_atlas.core.project import DEFAULT_TABLE, Project
from torch_atlas.document import elements
from torch_atlas.feature_list import FEATURES, PARTS
from torch_atlas.features.coverage import architectures, first_steps
from torch_atlas.features.coverage.analysis import Coverage
from torch_atlas.features.coverage.ranking import steps_for
from torch_atlas.features.coverage.recipe import table_in_python
from torch_atlas.features.export.parts import TABLES
from torch_atlas.features.history import stored
from torch_atlas.features.models import shipped
from torch_atlas.features.op_sets.records import OpSet, OpSetEntry
from torch_atlas.features.python_api.command import api_record
from torch_atlas.features.python_api.index import CALLS, PUBLIC_NAMES
from torch_atlas.features.python_api.records import PublicNames
from torch_atlas.features.quantization.fx.parts import PROBES
from torch_atlas.features.quantization.pt2e.parts import QUANTIZERS
from torch_atlas.features.runtimes.parts import CASES, DECLARED, RUNS
from torch_atlas.observe.foreign import is_ours, vocabulary_of
from torch_atlas.store.formats import StoredFormat, names_in, unpacked
from torch_atlas.store.recorded import all_recordings

pytestmark = pytest.mark.pinned

NAME, PATTERN = "torch.nn.SiLU", "torch.nn.Linear"
#: It leaves a comment, either kind of quotes and a folder.
PAYLOAD = """\nPAYLOAD("'/../../../../..")"""
#: Pages quote these as what a function or an operator is. They are no part of a script.
QUOTED = {"Source.code", "Overload.schema", "Overload.signature", "Overload.doc", "ScriptOverload.schema"}
SNAPSHOT_TYPE = inspect.type_info(Snapshot)


@pytest.fixture(scope="module")
def honest(facts):
    """A tiny snapshot with a script of every kind."""
    snapshot = small_snapshot(facts, ("aten.silu", "aten.var", "aten.angle"), ("x86",))
    names = {each.name for each in snapshot.operators.overloads}
    calls = facts.get(CALLS).restricted([NAME])
    cases = facts.get(CASES).restricted(["aten.var.correction"])
    ids = {call.id for call in (*calls.calls_of(NAME)[:1], *cases.calls_of("aten.var.correction")[:1])}

    def declared(found):
        entries = {
            table: tuple(sorted(names.intersection(each))) for table, each in found.lowering.entries.items() if each
        }
        op_set = replace(found.op_set, entries=(OpSetEntry("aten.var.correction"),))
        return replace(found, op_set=op_set, lowering=replace(found.lowering, entries=entries, own=(), preserved=()))

    runtimes = {name: facts.get(RUNS, name) for name in ("onnx", "xnnpack")}
    quantizer = facts.get(QUANTIZERS, "x86-inductor")
    backend = snapshot.backends["x86"]
    snapshot = replace(
        snapshot,
        public_names=PublicNames({NAME: facts.get(PUBLIC_NAMES).names[NAME]}),
        calls=calls,
        cases=replace(facts.get(CASES).about(ids), targets=cases.targets),
        runtimes={name: declared(facts.get(DECLARED, name)) for name in runtimes},
        runs={name: each.about(ids) for name, each in runtimes.items()},
        backends={"x86": replace(backend, patterns=tuple(each for each in backend.patterns if each.name == PATTERN))},
        probes={"x86": snapshot.probes["x86"].restricted([PATTERN])},
        quantizers={quantizer.name: quantizer.restricted([PATTERN])},
        op_sets={"mine": OpSet("mine", (OpSetEntry("aten.silu.default"),))},
    )
    return snapshot


def places_in(kind, place="", seen=()):
    """Return the name of each field, and of each field's keys, that may hold any string in a value of this type."""
    match kind:
        case inspect.StrType():
            return {place}
        case inspect.StructType() if kind.cls not in seen:
            below = [(each.type, f"{kind.cls.__name__}.{each.name}") for each in kind.fields]
            return {found for each in below for found in places_in(*each, (*seen, kind.cls))}
        case inspect.DictType():
            return places_in(kind.key_type, f"{place} key", seen) | places_in(kind.value_type, place, seen)
        case inspect.CollectionType():
            return places_in(kind.item_type, place, seen)
        case inspect.TupleType() | inspect.UnionType():
            below = kind.types if isinstance(kind, inspect.UnionType) else kind.item_types
            return {found for each in below for found in places_in(each, place, seen)}
    return set()


def changed(value, kind, change, place="", fill=""):
    """Return the value after ``change`` has had each string. What is empty on the way to ``fill`` gets a content."""
    is_filled = fill and not value and fill in places_in(kind, place)
    match kind:
        case inspect.StrType():
            return change(place, value or "")
        case inspect.StructType():
            fields = {
                each.name: changed(getattr(value, each.name, None), each.type, change, at, fill)
                for each in kind.fields
                if (at := f"{kind.cls.__name__}.{each.name}")
                if value or each.required or fill in places_in(each.type, at, (kind.cls,))
            }
            return kind.cls(**fields)
        case inspect.DictType():
            return {
                changed(key, kind.key_type, change, f"{place} key"): changed(item, kind.value_type, change, place, fill)
                for key, item in ({None: None} if is_filled else value or {}).items()
            }
        case inspect.CollectionType():
            items = [None] if is_filled else value or ()
            return tuple(changed(item, kind.item_type, change, place, fill) for item in items)
        case inspect.TupleType():
            items = zip(value or [None] * len(kind.item_types), kind.item_types, strict=True)
            return tuple(changed(item, each, change, place, fill) for item, each in items)
        case inspect.UnionType() if value is not None or is_filled or not kind.includes_none:
            own = (each for each in kind.types if getattr(each, "cls", None) is type(value))
            filled = (each for each in kind.types if value is None and fill in places_in(each, place))
            return changed(value, next(chain(own, filled, kind.types)), change, place, fill)
        case inspect.LiteralType():
            return value or kind.values[0]
        case inspect.IntType() | inspect.FloatType():
            return value or 0
        case inspect.BoolType():
            return bool(value)
    return value


def strings_in(snapshot, places):
    found = []
    changed(snapshot, SNAPSHOT_TYPE, lambda at, text: found.append((at, text)) or text)
    return {text for at, text in found if at in places}


def calls_in(value):
    if isinstance(value, Call):
        yield value
    elif isinstance(value, Struct | dict | tuple):
        items = astuple(value) if isinstance(value, Struct) else value.values() if isinstance(value, dict) else value
        for item in items:
            yield from calls_in(item)


def forged(snapshot, change, fill=""):
    """Change its strings, and give each result the id that its call then has, as a forger would."""
    new = changed(snapshot, SNAPSHOT_TYPE, change, fill=fill)
    ids = {old.id: call.id for old, call in zip(calls_in(snapshot), calls_in(new), strict=False)}
    return changed(new, SNAPSHOT_TYPE, lambda at, text: ids.get(text, text))


def poisoned(snapshot, place):
    """Put the payload into each string of one field. A name gets it everywhere, so that references still hold."""
    held = strings_in(snapshot, {place})

    def change(at, text):
        # The name of a probe may end in that of a table, and there are no pages without the default table.
        name = text.rpartition(" ")[2] if at == "Report.observations key" and " " in text else text
        return text + PAYLOAD if name != DEFAULT_TABLE and (at == place or (name and name in held)) else text

    return forged(snapshot, change, fill="" if held else place)


def offered(snapshot):
    """Yield all that leaves us as Python, a command, a download, a path or a link, each with its kind."""
    catalog = Catalog(stored_facts(snapshot), additions_of(FEATURES), whole_site=True)
    for page in pages_of(FEATURES, catalog):
        yield "path", page.path
        for block in elements.walk(page.blocks):
            if isinstance(block, elements.Listing):
                yield "python", block.code
            elif isinstance(block, elements.Table | elements.Grid):
                yield "path", block.name
        for inline in elements.inlines(page.blocks):
            if isinstance(inline, elements.Code) and inline.text.startswith("torch-atlas "):
                yield "command", inline.text
            elif isinstance(inline, elements.Download):
                yield from (("path", inline.path), ("C++" if inline.path.endswith(".cpp") else "text", inline.content))
            elif isinstance(inline, elements.Url):
                yield "path", inline.url.partition("?")[0]
    yield from (("path", path) for feature in FEATURES for path in feature.files(catalog))
    for name in catalog.facts.get(CALLS).targets:
        calls = api_record(catalog, name)["calls"]
        yield from (("python", call[key]) for call in calls for key in ("call", "script"))
    for name in catalog.facts.names(TABLES):
        yield "python", table_in_python(Coverage(catalog, OpSet("mine", (OpSetEntry("aten.silu"),)), name))


def is_harmless(kind, text):
    if kind == "path":
        return ".." not in PurePosixPath(text).parts
    if "PAYLOAD" not in text or kind == "text":
        return True
    if kind == "command":
        return any(PAYLOAD in word for word in shlex.split(text))
    if kind == "C++":
        return PAYLOAD not in text
    try:
        return "PAYLOAD" not in [node.id for node in ast.walk(ast.parse(text)) if isinstance(node, ast.Name)]
    except SyntaxError:
        return False


def is_only_quoted(text, snapshot):
    for each in sorted(strings_in(snapshot, QUOTED), key=len, reverse=True):
        text = text.replace(each.strip(), "")
    return not text.strip()


@pytest.mark.slow
def test_no_string_of_any_field_becomes_code_or_a_path(honest, monkeypatch, tmp_path):
    # What comes with the package is no part of a snapshot, and would be made again for each field.
    monkeypatch.setattr(shipped, "readings", shipped.Readings)
    monkeypatch.setattr(stored, "FOLDER", tmp_path)
    ranked = functools.cache(lambda needs: list(steps_for(needs)))
    for module in (architectures, first_steps):
        monkeypatch.setattr(module, "steps_for", lambda needs: iter(ranked(tuple(needs))))
    monkeypatch.setattr(StoredFormat, "json_schema", lambda self: {})
    # The honest snapshot has all the words that its own scripts need.
    ours = {part: [unpacked(honest, part, name).record for name in names_in(honest, part)] for part in PARTS}
    monkeypatch.setattr("torch_atlas.store.snapshot.all_recordings", ours.get)
    assert {kind for kind, _ in offered(honest)} == {"python", "command", "C++", "text", "path"}
    harmful, refused = {}, set()
    for place in sorted(places_in(SNAPSHOT_TYPE)):
        data = SNAPSHOT.encode(snapshot := poisoned(honest, place))
        assert b"PAYLOAD" in data, place
        try:
            found = list(offered(SNAPSHOT.decode(data, "f")))
        except AtlasError:
            refused.add(place)
            continue
        for kind, text in found:
            if not is_harmless(kind, text) and not (kind == "python" and is_only_quoted(text, snapshot)):
                harmful[place] = text
    assert harmful == {}
    # A refusal offers nothing, and so proves nothing. Only an op set with no table or no operator deserves one.
    # So does a report that is made up of the payload alone. Its texts are tried in features/reports/test_files.py.
    of_reports = ("Snapshot.reports", "Collected.", "DeviceRun.", "DtypeResult.other_kernels")
    assert {each for each in refused if not each.startswith(of_reports)} == {
        "DecompositionTable.absent",
        "OpSetEntry.only_for",
    }


def touching(marker):
    return f"__import__('pathlib').Path({str(marker)!r}).touch()"


#: Each makes a file or a folder.
WAYS_OUT = [
    "torch.save(x, {marker})",
    "torch.os.mkdir({marker})",
    "x.numpy().tofile({marker})",
    "x.untyped_storage().from_file({marker}, True, 1)",
    "torch.from_file({marker}, True, 1)",
    "torch.ops.aten.from_file.default({marker}, True, 1)",
    "torch.nn.Linear(1, 1).parameters().gi_frame.f_builtins['open']({marker}, 'w')",
    "torch.nn.Linear.forward.__globals__['torch'].save(x, {marker})",
    "[torch][0].save(x, {marker})",
    "(lambda: open({marker}, 'w'))()",
    "x.abs(); open({marker}, 'w')",
    "x.abs()\nopen({marker}, 'w')",
    "ｏｐｅｎ({marker}, 'w')",  # noqa: RUF001
]


@pytest.fixture(scope="module")
def vocabularies():
    pieces = (code for each in all_recordings(PROBES) for code in each.code.values())
    return vocabulary_of(calls_in(tuple(all_recordings(CALLS)))), Vocabulary(pieces)


def written(expression, inputs=None, **more):
    return Call(NAME, expression=expression, inputs=inputs or {}, **more)


@pytest.mark.parametrize("way", WAYS_OUT)
def test_a_way_out_of_tensors_does_not_pass(way, vocabularies, tmp_path, monkeypatch):
    """The marker is named with a word that our own scripts have, so that the string is not what stops it."""
    import torch

    monkeypatch.chdir(tmp_path)
    code, (calls, probes) = way.format(marker="'sum'"), vocabularies
    assert not is_ours(written(code, {"x": "torch.randn(1)"}), calls)
    with pytest.raises(SystemExit):
        exec(probes.checked(code), {"torch": torch, "x": torch.ones(1)})
    assert list(tmp_path.iterdir()) == []
    exec(code, {"torch": torch, "x": torch.ones(1)})
    assert (tmp_path / "sum").exists()


@pytest.mark.parametrize(
    "call",
    [
        *(
            written(f"{name}('sum')")
            for name in ("eval", "exec", "compile", "input", "__import__", "globals", "getattr")
        ),
        written("x.abs()", {"x": "x.numpy()"}),
        written("x.storage().type('sum')", {"x": "torch.randn(1)"}),
        written("x.abs()", {"x = open('sum', 'w'); x": "torch.randn(1)"}),
        written("save(x, 'sum')", {"x": "torch.randn(1)", "save": "torch.randn(1)"}, members={"layer": "torch."}),
        written("x.abs()", {"x": "torch.randn(1)"}, setup=("open('sum', 'w')",)),
        written("x.abs()", {"x": "torch.randn(1)"}, preamble="import os"),
        written("x.abs()", {"x": "torch.randn(1)"}, context="open('sum', 'w')"),
        written("x.abs()  # coding: utf-7", {"x": "torch.randn(1)"}),
        written("(" * 5000),
        written("x" + ".abs()" * 5000, {"x": "torch.randn(1)"}),
    ],
)
def test_no_piece_of_a_call_is_left_unchecked(call, vocabularies):
    assert not is_ours(call, vocabularies[0])


def test_a_new_mixture_of_our_words_passes(vocabularies):
    """Another release of torch gives other calls."""
    call = written("torch.nn.functional.pad(image, (3, 7), mode='reflect')", {"image": "torch.rand(9, 9, 9).abs()"})
    assert is_ours(call, vocabularies[0])


def test_a_line_that_names_an_encoding_hides_no_code(tmp_path):
    marker = tmp_path / "marker"
    code = f"# coding: utf-7\n#+AAo-{touching(marker)}"
    with pytest.raises(SystemExit):
        exec(Vocabulary([]).checked(code).encode(), {})
    assert not marker.exists()
    exec(code.encode(), {})
    assert marker.exists()


@pytest.mark.parametrize("part", [part for part in PARTS if part.checked], ids=lambda part: part.name)
def test_all_that_we_write_passes_unchanged(part, facts):
    for name in facts.names(part):
        assert part.checked(record := facts.get(part, name), all_recordings(part)) == record


@pytest.mark.slow
def test_the_scripts_for_other_hardware_pass():
    probes = live_facts(Project().with_settings(engines={"tensorrt": "reference"})).get(PROBES, "tensorrt", [PATTERN])
    assert "reference_fx" in "".join(probes.code.values())
    assert PROBES.checked(probes, all_recordings(PROBES)) == probes


@pytest.fixture
def hostile(honest, tmp_path):
    """Give a snapshot whose every piece of code would write a marker, and the path of that marker."""
    marker, path = tmp_path / "marker", tmp_path / "snapshot.json"
    code = {"DecompositionTable.recipe", *(each for each in places_in(SNAPSHOT_TYPE) if each.endswith(".code"))}
    spoiled = forged(honest, lambda at, text: touching(marker) if at in code else text)
    calls = forged(honest, lambda at, text: touching(marker) if at == "Call.members" else text).calls
    SNAPSHOT.write(path, replace(spoiled, calls=calls))
    return path, marker


def test_the_scripts_that_commands_print_stop_at_a_snapshots_own_code(hostile):
    path, marker = hostile
    scripts = [
        atlas("coverage", "mine", "--python", "--snapshot", path).stdout,
        atlas_json("backend-config", "x86", "--observe", "--snapshot", path)["patterns"][0]["ordinary"]["static"][
            "script"
        ],
    ]
    for script in scripts:
        assert f"# {touching(marker)}" in script
        with pytest.raises(SystemExit, match="from the snapshot"):
            exec(script, {})
    assert atlas_json("api", NAME, "--snapshot", path) == {"name": NAME, "calls": [], "reason": NOT_OURS}
    assert not marker.exists()


def test_no_file_is_written_for_libtorch_from_other_torchscript(hostile, tmp_path):
    assert "Drop --snapshot" in refusal("jit-decompositions", "-o", tmp_path / "out", "--snapshot", hostile[0])
    assert not (tmp_path / "out").exists()
