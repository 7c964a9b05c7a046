"""The facts about the installed torch and the user's project."""

from collections.abc import Collection, Sequence
from functools import cached_property
from typing import Any, TypeVar

import msgspec
from msgspec.structs import replace

from torch_atlas.core.build import Build
from torch_atlas.core.facts import Facts
from torch_atlas.core.machine import digest
from torch_atlas.core.request import BUILTIN_BACKENDS, BUILTIN_TABLES, Project, Request
from torch_atlas.features.coverage.records import OpSet
from torch_atlas.features.decompositions.tables import Table
from torch_atlas.features.decompositions.traces import Traces
from torch_atlas.features.operators.records import Operators
from torch_atlas.features.quantization.probes import Probes
from torch_atlas.features.quantization.records import Backend, Registries
from torch_atlas.store.parts import Parts

T = TypeVar("T")


class LiveFacts(Facts):
    """Each request carries only the settings that bear on it, so a change to one re-extracts little."""

    def __init__(self, project: Project, parts: Parts) -> None:
        self._project = project
        self._parts = parts
        self._decoded: dict[bytes, Any] = {}
        self._op_sets: dict[str, OpSet] = {}
        self._all_traces: Traces | None = None
        self.backend_names = (*BUILTIN_BACKENDS, *project.backends)
        self.table_names = (*BUILTIN_TABLES, *project.tables)
        self.op_set_names = tuple(project.op_sets)

        operator_project = self._narrowed(tables=project.tables)
        self._build = Request("build")
        self._operators = Request("operators", project=operator_project)
        self._registries = Request("registries", project=self._narrowed())
        self._tables = {name: Request("table", name, project=operator_project) for name in self.table_names}
        self._backends = {name: Request("backend", name) for name in BUILTIN_BACKENDS} | {
            name: Request("backend", name, project=self._narrowed(backends={name: target}))
            for name, target in project.backends.items()
        }
        self._probes = {name: self._probe_request(name) for name in self.backend_names}
        # PyTorch's own traces take minutes, so they are kept apart from anything that a user edits.
        self._traces = [Request("traces", "torch")]
        if (traced := self._narrowed(tables=project.tables, examples=project.examples)) != Project():
            self._traces.append(Request("traces", "project", project=traced))

    def _narrowed(self, **settings: Any) -> Project:
        project = Project(imports=self._project.imports, **settings)
        return project if project == Project() else replace(project, path=self._project.path)

    def _probe_request(self, name: str) -> Request:
        engines = {name: self._project.engines[name]} if name in self._project.engines else {}
        return Request("probes", name, project=replace(self._backends[name].project, engines=engines))

    def prepare_all(self) -> str:
        """Extract every part, side by side. Returns a digest of them all."""
        declared = [self._operators, *self._tables.values(), self._build, *self._backends.values(), self._registries]
        observed = [*self._traces, *self._probes.values()]
        # The quick parts go first, so a mistake in the user's settings stops the build in seconds.
        op_sets = msgspec.json.encode([self.op_set(name) for name in self.op_set_names])
        self._parts.prepare(declared + observed)
        return digest(" ".join(digest(self._parts.get(request)) for request in declared + observed).encode() + op_sets)

    def _get(self, request: Request, record: type[T], together: Sequence[Request] = ()) -> T:
        """``together`` are parts that cost next to nothing in a process that makes this one."""
        key = msgspec.json.encode(request)
        if key not in self._decoded:
            if not self._parts.is_ready(request):
                self._parts.prepare(together)
            self._decoded[key] = msgspec.json.decode(self._parts.get(request), type=record)
        decoded: T = self._decoded[key]
        return decoded

    def _quantization(self, request: Request, record: type[T]) -> T:
        builtin = [self._build, *(self._backends[name] for name in BUILTIN_BACKENDS), self._registries]
        return self._get(request, record, [request, *(each for each in builtin if each != request)])

    @cached_property
    def build(self) -> Build:
        return self._quantization(self._build, Build)

    @cached_property
    def operators(self) -> Operators:
        return self._get(self._operators, Operators, [self._operators, *self._tables.values(), self._build])

    @cached_property
    def registries(self) -> Registries:
        return self._quantization(self._registries, Registries)

    def table(self, name: str) -> Table:
        self._require("table", name, self.table_names)
        return self._get(self._tables[name], Table, [self._operators, *self._tables.values(), self._build])

    def backend(self, name: str) -> Backend:
        self._require("backend", name, self.backend_names)
        return self._quantization(self._backends[name], Backend)

    def op_set(self, name: str) -> OpSet:
        # Imported here to keep the parsers of op-set files out of every other command's start-up.
        from torch_atlas.features.coverage.parts import load_op_set

        self._require("op set", name, self.op_set_names)
        if name not in self._op_sets:
            self._op_sets[name] = load_op_set(name, self._project, self._parts)
        return self._op_sets[name]

    def traces(self, only: Collection[str] | None = None) -> Traces:
        if self._all_traces is not None:
            return self._all_traces
        if only is not None and not only:
            return Traces()
        requests = [self._limited(request, only) for request in self._traces]
        self._parts.prepare(requests)
        traces, *project = (self._get(request, Traces) for request in requests)
        if project:
            traces = traces.merged(project[0])
        if requests == self._traces:
            self._all_traces = traces
        return traces

    def probes(self, backend: str, only: Collection[str] | None = None) -> Probes:
        self._require("backend", backend, self.backend_names)
        return self._get(self._limited(self._probes[backend], only), Probes)

    def _limited(self, request: Request, only: Collection[str] | None) -> Request:
        return request if only is None or self._parts.is_ready(request) else replace(request, only=tuple(sorted(only)))
