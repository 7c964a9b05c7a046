import inspect
import runpy
import textwrap

import pytest
import torch._inductor.lowering
import torch._refs

from torch_atlas.worker.sources import layers, read_source

AWKWARD = """
def trailing_comment(x):
    return x
    # Still part of it.

def dead_code(x):
    raise ValueError
    return x

def only_a_docstring():
    '''One.

two
    '''

def brackets(x):
    return (
        x
    )

def constant_at_the_end(x):
    x += 1
    '''
three
    '''
def comment_further_down(x):
    return x
# Not part of it.
    # But this is.

short = [lambda x: (
    x),
    len]
def at_the_end(x):
    return x
"""


def differing(functions):
    def expected(function):
        lines, first = inspect.getsourcelines(function.__code__)
        return textwrap.dedent("".join(lines)).rstrip(), first, first + len(lines) - 1

    found = {function: read_source(function) for function in functions}
    return [
        function.__name__
        for function, source in found.items()
        if (source.code, source.location.first_line, source.location.last_line) != expected(function)
    ]


def test_awkward_functions_are_read_as_inspect_reads_them(tmp_path):
    (tmp_path / "awkward.py").write_text(AWKWARD)
    names = runpy.run_path(tmp_path / "awkward.py")
    assert differing([*filter(inspect.isfunction, names.values()), names["short"][0]]) == []


@pytest.mark.slow
def test_so_are_pytorchs_decompositions_and_lowerings():
    values = (*torch._decomp.decomposition_table.values(), *torch._inductor.lowering.lowerings.values())
    functions = {layer.__code__: layer for each in values for layer in layers(each) if inspect.isfunction(layer)}
    assert len(functions) > 500
    assert differing(functions.values()) == []
