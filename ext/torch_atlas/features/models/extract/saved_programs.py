"""Reads a ``.pt2`` file as a program with no weights. Only its graph is opened, which is JSON: the rest is pickled."""

import ast
import dataclasses
import json
import re
import zipfile
import zlib
from collections.abc import Iterator
from typing import Any

import torch
from torch.utils import _pytree as pytree

from torch_atlas.core import limits
from torch_atlas.core.errors import AtlasError
from torch_atlas.document.visible import cut
from torch_atlas.worker import compat, user_code
from torch_atlas.worker.messages import error_text

_SERIALIZE = "torch._export.serde.serialize"
_KEPT_METADATA = ("stack_trace", "nn_module_stack", "torch_fn")
_OPERATOR = re.compile(r"torch\.ops\.\w+\.\w+(\.\w+)?")
_FUNCTION_OF_SIZES = re.compile(
    r"_operator\.(getitem|add|sub|mul|truediv|floordiv|mod|pow|neg|pos|abs|and_|or_|xor|not_|[lr]shift|eq|ne|[lg][te])"
    r"|math\.(ceil|floor|trunc)|torch\._?sym_[a-z]+|torch\._functorch\.predispatch\._?[a-z]\w*"
)
_SYMBOL = re.compile(r"[a-z]+\d+|true|false|oo|int_oo")
_SYMPY_NUMBERS = {"Symbol", "Integer", "Float", "Rational"}
_SYMPY_FUNCTIONS = {"Add", "Mul", "Pow", "Max", "Min", "Abs", "floor", "ceiling"}
_SYMPY_LOGIC = {"And", "Or", "Not", "Piecewise", "ExprCondPair"}
_ARITHMETIC = (ast.Expression, ast.BinOp, ast.UnaryOp, ast.Compare, ast.operator, ast.unaryop, ast.cmpop, ast.Tuple)
#: The second is where torch 2.7 and earlier keep it.
_GRAPH = re.compile(r"([^/]*/)?models/model\.json|serialized_exported_program\.json")


class UnsafeGraphError(Exception):
    """The graph holds something that only running it could make sense of."""


class UnknownOperatorError(Exception):
    """The graph calls an operator that nothing has registered."""


def saved_program(path: str) -> Any:
    data, serialize = _graph_in(path), compat.private(_SERIALIZE)
    way_out = "If you trust the file, name a function of your own that returns torch.export.load(FILE)."
    # None of the user's code runs here, but a size in the file may take for ever to work out.
    with user_code.running(f"Reading {path}"):
        try:
            saved = serialize._dict_to_dataclass(serialize.ExportedProgram, json.loads(data))
            _disarm(saved)
            program = serialize.ExportedProgramDeserializer().deserialize(saved, *_stand_ins(saved))
            _use_the_graphs_own_tensors(program)
        except UnknownOperatorError as error:
            raise AtlasError(
                f"{path} calls {error}, which is not registered. Name the module that registers it with --import."
            ) from None
        except UnsafeGraphError as error:
            raise AtlasError(f"{path} holds {error}. We run nothing from a file. {way_out}") from None
        except Exception as error:
            raise AtlasError(
                f"{path} cannot be read ({error_text(error)}). Save it again under this torch. {way_out}"
            ) from error
    return program


def _graph_in(path: str) -> bytes:
    cure = "Save one with torch.export.save."
    try:
        with zipfile.ZipFile(path) as archive:
            if not (member := next((each for each in archive.infolist() if _GRAPH.fullmatch(each.filename)), None)):
                raise AtlasError(f"{path} holds no exported program. {cure}")
            if member.file_size > limits.STORED_FILE_BYTES:
                most = limits.STORED_FILE_BYTES // limits.MEGABYTE
                raise AtlasError(f"The graph in {path} is over the limit of {most} MB.")
            return archive.read(member)
    except (FileNotFoundError, IsADirectoryError):
        raise AtlasError(f"There is no file called {path}. Check the path.") from None
    except (OSError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error) as error:
        raise AtlasError(f"{path} is no .pt2 file, or is damaged ({error_text(error)}). {cure}") from None


def _stand_ins(saved: Any) -> tuple[dict[str, Any], dict[str, Any]]:
    """Return a state and constants that have the right names, which is all that PyTorch checks as it loads."""
    state: dict[str, Any] = {}
    constants: dict[str, Any] = {}
    for spec in saved.graph_module.signature.input_specs:
        if spec.type == "parameter":
            state[spec.value.parameter_name] = torch.nn.Parameter(torch.empty(0))
        elif spec.type == "buffer":
            (state if spec.value.persistent else constants)[spec.value.buffer_name] = torch.empty(0)
        elif spec.type == "tensor_constant":
            constants[spec.value.tensor_constant_name] = torch.empty(0)
    return state, constants


def _use_the_graphs_own_tensors(program: Any) -> None:
    """Replace the stand-ins with the placeholders, which have each weight's shape and dtype and take no memory."""
    values = {node.name: node.meta.get("val") for node in program.graph.nodes if node.op == "placeholder"}
    for spec in program.graph_signature.input_specs:
        value: Any = values.get(spec.arg.name)
        if spec.target in program.constants:
            # PyTorch refuses a constant that holds no data.
            program.constants[spec.target] = torch.empty_strided(value.shape, value.stride(), dtype=value.dtype)
        elif isinstance(program.state_dict.get(spec.target), torch.nn.Parameter):
            program.state_dict[spec.target] = torch.nn.Parameter(value, value.requires_grad)
        elif spec.target in program.state_dict:
            program.state_dict[spec.target] = value


def _disarm(program: Any) -> None:
    """Change the record of an exported program so that loading and decomposing it runs nothing of the file's."""
    program.guards_code = []
    module = program.graph_module
    module.metadata = {}
    _flatten_calls(module)
    for record in _records(program):
        _check_names(record)
        match type(record).__name__:
            case "Node":
                _check_target(record.target)
                record.metadata = {key: record.metadata[key] for key in _KEPT_METADATA if key in record.metadata}
            case "Argument" if record.type == "as_operator":
                _check_target(record.value)
            case "SymExpr":
                _check_size(record.expr_str)
            case "CustomObjArgument":
                raise UnsafeGraphError(f"an object of the class {cut(str(record.class_fqn))}, which is pickled")
            case "Device" if record.type != "meta":
                # The tensors hold no data, so they can be on a device that every torch has.
                record.type, record.index = "cpu", None


def _records(value: Any) -> Iterator[Any]:
    if dataclasses.is_dataclass(value):
        yield value
        value = vars(value)
    for each in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from _records(each)


def _flatten_calls(module: Any) -> None:
    """Give the model plain tuples for its inputs and outputs. The file's own structure names classes to import."""
    root, *inner = module.module_call_graph
    for entry in inner:
        entry.signature = None
    inputs = sum(each.type in ("user_input", "constant_input") for each in module.signature.input_specs)
    outputs = sum(each.type == "user_output" for each in module.signature.output_specs)
    root.signature.in_spec = pytree.treespec_dumps(pytree.tree_structure(((0,) * inputs, {})))
    root.signature.out_spec = pytree.treespec_dumps(pytree.tree_structure((0,) * outputs))
    root.signature.forward_arg_names = None


def _check_names(record: Any) -> None:
    for field, name in vars(record).items():
        if not name:
            continue
        if field in ("name", "as_name"):
            is_plain = isinstance(name, str) and name.isidentifier()
        elif field == "fqn" or field.endswith("_name"):
            # The path of a submodule may hold spaces and signs, and is pasted between quotes.
            is_plain = isinstance(name, str) and name.isprintable() and not set(name) & set("\"'\\")
        else:
            continue
        if not is_plain:
            raise UnsafeGraphError(f"the name {cut(repr(name))}, which Python could take for code")


def _check_target(target: str) -> None:
    if _FUNCTION_OF_SIZES.fullmatch(target):
        return
    found = None
    if _OPERATOR.fullmatch(target):
        found = compat.private(_SERIALIZE, "GraphModuleDeserializer")().deserialize_operator(target)
    if isinstance(found, str):
        raise UnknownOperatorError(cut(target.removeprefix("torch.ops.")))
    if not (isinstance(found, torch._ops.HigherOrderOperator) or _only_computes(found)):
        raise UnsafeGraphError(f"a call of {cut(target)}, which is no tensor operator")


def _only_computes(op: Any) -> bool:
    """Say whether an overload is safe to trace. One that the dispatcher lacks, or that opens a file, really runs."""
    return (
        isinstance(op, torch._ops.OpOverload)
        and torch._C._dispatch_has_kernel(op.name())
        and op.namespace != "debugprims"
        and "filename" not in (each.name for each in op._schema.arguments)
    )


def _check_size(expression: str) -> None:
    try:
        is_arithmetic = _is_arithmetic(ast.parse(expression, mode="eval"))
    except (SyntaxError, ValueError):
        is_arithmetic = False
    if not is_arithmetic:
        raise UnsafeGraphError(f"the size {cut(repr(expression))}, which is no arithmetic")


def _is_arithmetic(node: ast.AST) -> bool:
    match node:
        # SymPy evaluates a string that it is given anywhere else.
        case ast.Call(ast.Name("Symbol" | "Float"), [ast.Constant(str(text))], keywords):
            return bool(re.fullmatch(r"[\w.+-]+", text)) and all(_is_arithmetic(each.value) for each in keywords)
        case ast.Call(ast.Name(function), arguments, []):
            return _is_function_of_sizes(function) and all(map(_is_arithmetic, arguments))
        case ast.Constant(value):
            return isinstance(value, int | float)
        case ast.Name(name):
            return bool(_SYMBOL.fullmatch(name))
    return isinstance(node, (*_ARITHMETIC, ast.Load)) and all(map(_is_arithmetic, ast.iter_child_nodes(node)))


def _is_function_of_sizes(name: str) -> bool:
    functions = compat.private("torch.utils._sympy.functions")
    sympy = functions.sympy
    own, relation = getattr(functions, name, None), getattr(sympy, name, None)
    return (
        name in _SYMPY_NUMBERS | _SYMPY_FUNCTIONS | _SYMPY_LOGIC
        or (isinstance(own, type) and issubclass(own, sympy.Function))
        or (isinstance(relation, type) and issubclass(relation, sympy.Rel))
    )
