"""Lists what users can rely on, one promise a line.

At a release, add its lines to the list: `python tests/released/surface.py > tests/released/surface.txt`.
"""

import ast
import importlib
import importlib.metadata
import inspect
import re
import runpy
import typing
from pathlib import Path

import click
import msgspec

PACKAGES = ("analyzer", "benchmarks", "compressors", "records")
REQUIRED = " is required"
"""Ends the lines that bind users, not us. Such a line may go, but a released name may not gain one."""

_FOLDERS = (*PACKAGES, "cli", "recorder")
_VARIABLE = re.compile(r"HEADROOM_PROBES?_\w+|XDG_\w+|SSL_CERT_FILE|ENABLE_TOOL_SEARCH|[A-Z_]+_BASE_URL")
_SPECIAL_METHODS = ("__add__", "__aenter__", "__call__", "__enter__", "__getitem__", "__iter__", "__len__")


def surface():
    parts = (_commands(), _addon(), _variables(), _file_keys(), _python_names())
    return sorted({line for part in parts for line in part})


def _package(name):
    return importlib.import_module(f"headroom_probes.{name}")


def _commands():
    for entry in importlib.metadata.distribution("headroom-probes").entry_points:
        yield f"entry point {entry.group}: {entry.name}"
        if entry.group != "console_scripts":
            yield from _parameters(f"entry point {entry.group}: {entry.name}", entry.load())
    group = _package("cli.main").cli
    context = click.Context(group, **group.context_settings)
    yield from _flags("command headroom-probes", group, context)
    for name in group.list_commands(context):
        command = group.get_command(context, name)
        yield from _flags(f"command {name}", command, click.Context(command, context))


def _flags(owner, command, context):
    yield owner
    parameters = command.get_params(context)
    arguments = [each for each in parameters if isinstance(each, click.Argument)]
    for each in parameters:
        if each in arguments:
            names = [f"{owner}: argument {arguments.index(each) + 1}"]
        else:
            names = [f"{owner}: {flag}" for flag in (*each.opts, *each.secondary_opts)]
            longest = max(each.opts, key=len)
            yield from (f"{owner}: {flag} is short for {longest}" for flag in each.opts if flag != longest)
            names = [name for name in names if ": --" in name] or names
        for name in names:
            yield from _flag(name, each)


def _flag(name, parameter):
    if getattr(parameter, "is_flag", False):
        yield f"{name} works with no value"
        return
    yield f"{name} takes {'a value' if parameter.nargs < 2 else f'{parameter.nargs} values'}"
    # click has no public name for an option whose value can be left out.
    if getattr(parameter, "_flag_needs_value", False):
        yield f"{name} works with no value"
    if parameter.multiple or parameter.nargs == -1:
        yield f"{name} can be repeated"
    if parameter.required:
        yield name + REQUIRED
    for choice in getattr(parameter.type, "choices", ()):
        yield f"{name} accepts {choice}"


def _addon():
    from mitmproxy.test import taddons

    script = Path(_package("addons").__path__[0], "record.py")
    with taddons.context(*runpy.run_path(str(script))["addons"], loadcore=False) as context:
        for name, option in context.options.items():
            if name.startswith("probes_"):
                yield f"addon option {name}: {getattr(option.typespec, '__name__', option.typespec)}"


def _variables():
    """The variables whose whole name is a string in the code, so that a mention in a message is not one."""
    for folder in _FOLDERS:
        for file in Path(_package(folder).__path__[0]).rglob("*.py"):
            if _VARIABLE.search(text := file.read_text(encoding="utf-8")):
                for node in ast.walk(ast.parse(text)):
                    if isinstance(node, ast.Constant) and _VARIABLE.fullmatch(str(node.value)):
                        yield f"variable {node.value}"


def _file_keys():
    analyzer, benchmarks = _package("analyzer"), _package("benchmarks")
    files = {
        "JSON report": analyzer.Report,
        "JSON of diff": analyzer.Result,
        "JSON of benchmarks": _benchmark_results(),
        "configuration file": analyzer.Config,
        "floors file": benchmarks.FloorPolicy,
        "fixtures file": benchmarks.CompressionFixtures,
    }
    for title, kind in files.items():
        yield from _keys(f"{title}: ", msgspec.inspect.type_info(kind))


def _benchmark_results():
    return typing.get_type_hints(_package("benchmarks").save_reports)["result"]


def _keys(path, kind, outer=()):
    """Paths are written as in jq: `.results[].facts`."""
    match kind:
        case msgspec.inspect.StructType() if kind.cls not in outer:
            for field in kind.fields:
                yield f"{path}.{field.encode_name}"
                yield from _keys(f"{path}.{field.encode_name}", field.type, (*outer, kind.cls))
        case msgspec.inspect.UnionType():
            for option in kind.types:
                yield from _keys(path, option, outer)
        case msgspec.inspect.DictType():
            yield from _keys(f"{path}[]", kind.value_type, outer)
        case msgspec.inspect.CollectionType():
            yield from _keys(f"{path}[]", kind.item_type, outer)
        case msgspec.inspect.LiteralType():
            yield from (f"{path} can be {value}" for value in kind.values)


def _python_names():
    public = {
        f"python {package}.{name}": getattr(_package(package), name)
        for package in PACKAGES
        for name in _package(package).__all__
    }
    classes = {value: name for name, value in public.items() if inspect.isclass(value)}
    for name, value in public.items():
        yield name
        if inspect.isclass(value):
            yield from _members(name, value, set(classes))
            for base in value.__mro__[1:]:
                if base in classes or base is Exception:
                    yield f"{name} is a {base.__name__}"
        # Users never build an Analysis: `analyze` does, from parts that are private.
        if callable(value) and name != "python analyzer.Analysis":
            yield from _parameters(name, value)
    yield from _members("python benchmarks.SuiteRunner.run()", _benchmark_results(), set(classes))


def _members(owner, cls, listed):
    """With the members of what its fields hold, unless that class is `listed` under its own name."""
    ours = [base for base in cls.__mro__ if base.__module__.startswith("headroom_probes")]
    for base in ours:
        for name in {*vars(base), *inspect.get_annotations(base), *_set_in_init(base)}:
            if not name.startswith("_") or name in _SPECIAL_METHODS:
                yield f"{owner}.{name}"
                if inspect.isroutine(method := getattr(cls, name, None)):
                    yield from _parameters(f"{owner}.{name}", method)
    if issubclass(cls, msgspec.Struct):
        for field in msgspec.structs.fields(cls):
            for held in set(_structs_in(field.type)) - listed:
                yield from _members(f"{owner}.{field.name}", held, listed | {held})


def _set_in_init(cls):
    if not inspect.isfunction(init := vars(cls).get("__init__")) or init.__module__ != cls.__module__:
        return []
    nodes = ast.walk(ast.parse(f"class _:\n{inspect.getsource(init)}"))
    stored = [node for node in nodes if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store)]
    return [node.attr for node in stored if ast.unparse(node.value) == "self"]


def _structs_in(annotation):
    if isinstance(annotation, typing.TypeAliasType):
        yield from _structs_in(annotation.__value__)
    elif inspect.isclass(annotation) and issubclass(annotation, msgspec.Struct):
        yield annotation
    for argument in typing.get_args(annotation):
        yield from _structs_in(argument)


def _parameters(owner, function):
    try:
        parameters = [each for each in inspect.signature(function).parameters.values() if each.name != "self"]
    except ValueError:  # An exception with no constructor of its own has no signature.
        return
    yield f"{owner}: is {'async' if inspect.iscoroutinefunction(function) else 'called'}"
    for position, each in enumerate(parameters, 1):
        if each.kind in (each.VAR_POSITIONAL, each.VAR_KEYWORD):
            yield f"{owner}: takes any {'arguments' if each.kind is each.VAR_POSITIONAL else 'keywords'}"
            continue
        if each.kind is not each.KEYWORD_ONLY:
            yield f"{owner}: {each.name} is argument {position}"
        if each.kind is not each.POSITIONAL_ONLY:
            yield f"{owner}: {each.name} is a keyword"
        if each.default is each.empty:
            yield f"{owner}: {each.name}{REQUIRED}"


if __name__ == "__main__":
    print("\n".join(surface()))
