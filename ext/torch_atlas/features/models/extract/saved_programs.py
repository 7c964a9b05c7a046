"""Reads a ``.pt2`` file as a program with no weights. Only its graph is opened, which is JSON: the rest is pickled."""

import json
import re
import zipfile
import zlib
from typing import Any

import torch

from torch_atlas.core import limits
from torch_atlas.core.errors import AtlasError
from torch_atlas.features.models.extract.saved_graphs import UnknownOperatorError, UnsafeGraphError, disarm
from torch_atlas.worker import compat, user_code
from torch_atlas.worker.messages import error_text

#: The second is where torch 2.7 and earlier keep it.
_GRAPH = re.compile(r"([^/]*/)?models/model\.json|serialized_exported_program\.json")


def saved_program(path: str) -> Any:
    data, serialize = _graph_in(path), compat.private("torch._export.serde.serialize")
    way_out = "If you trust the file, name a function of your own that returns torch.export.load(FILE)."
    # None of the user's code runs here, but a size in the file may take for ever to work out.
    with user_code.running(f"Reading {path}"):
        try:
            saved = serialize._dict_to_dataclass(serialize.ExportedProgram, json.loads(data))
            disarm(saved)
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
                raise AtlasError(
                    f"The graph in {path} is over the limit of {limits.STORED_FILE_BYTES // limits.MEGABYTE} MB."
                )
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
    """Its placeholders have each weight's shape, strides and dtype, and take no memory."""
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
