"""Changes to a snapshot, such as a new torch would bring."""

from msgspec.structs import replace


def without_operator(snapshot, name):
    def kept(names):
        return not names.startswith(f"{name}.")

    tables = {
        key: replace(each, entries=tuple(e for e in each.entries if kept(e.overload)))
        for key, each in snapshot.tables.items()
    }
    operators = replace(
        snapshot.operators, overloads=tuple(each for each in snapshot.operators.overloads if kept(each.name))
    )
    return replace(
        snapshot,
        operators=operators,
        tables=tables,
        traces=snapshot.traces.restricted(filter(kept, snapshot.traces.targets)),
    )


def with_tag(snapshot, name, tag):
    overloads = tuple(
        replace(each, tags=(*each.tags, tag)) if each.operator == name else each
        for each in snapshot.operators.overloads
    )
    return replace(snapshot, operators=replace(snapshot.operators, overloads=overloads))


def without_backend(snapshot, name):
    return replace(snapshot, backends={key: each for key, each in snapshot.backends.items() if key != name})


def of_version(snapshot, version):
    return replace(snapshot, build=replace(snapshot.build, version=version))
