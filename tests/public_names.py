"""Prints Python's public names, the command's operands and flags, and the environment variables.

After adding one, run `python tests/public_names.py build > tests/public_names.txt`. A line of that file may
gain an optional argument, but no name may leave it: users' programs and scripts rely on each.
"""

import importlib
import inspect
import re
import subprocess
import sys
from enum import Enum
from functools import cached_property
from pathlib import Path

ROOT = Path(__file__).parent.parent
MODULES = ("isthmus", "isthmus.operations", "isthmus.compat")
PUBLIC = re.compile(r"[^_]\w*|__(len|iter|contains|[gs]etitem|call|enter|(array|arrow|cuda|dlpack)\w*)__")


def signature(function):
    """Without annotations, whose spelling changes with the versions of Python and NumPy."""
    parameters = [
        each.replace(
            annotation=each.empty, default=str(each.default) if is_ours(type(each.default)) else each.default
        )
        for each in inspect.signature(function).parameters.values()
        if each.name != "self"
    ]
    return str(inspect.Signature(parameters))


def is_ours(kind):
    return kind.__module__.partition(".")[0] == "isthmus"


def members(kind):
    found = {}
    for base in filter(is_ours, reversed(kind.__mro__)):
        found |= dict.fromkeys(inspect.get_annotations(base)) | vars(base)
    for name in sorted(filter(PUBLIC.fullmatch, found)):
        member = found[name]
        if isinstance(member, Enum):
            yield f"{name} = {member.value}"
        elif isinstance(member, property) and member.fset:
            yield f"{name}, settable"
        elif inspect.isroutine(member) and not isinstance(member, cached_property):
            yield name + signature(getattr(kind, name))
        else:
            yield name


def describe_class(name, kind):
    has_own_arguments = not issubclass(kind, Enum | BaseException)
    promised = [
        base for base in kind.__mro__[1:-1] if base.__module__ in (*MODULES, "builtins", "collections.abc")
    ]
    nearest = [base.__name__ for base in promised if not any(base in each.__mro__[1:] for each in promised)]
    yield name + (signature(kind) if has_own_arguments else "") + "".join(f", is {base}" for base in nearest)
    yield from (f"{name}.{member}" for member in members(kind))


def describe_module(module):
    """By dir() and not by __all__, so that a name that has leaked shows."""
    for name in filter(PUBLIC.fullmatch, dir(module)):
        value, path = getattr(module, name), f"{module.__name__}.{name}"
        if inspect.isclass(value):
            yield from describe_class(path, value)
        else:
            yield path + (signature(value) if callable(value) else "")


def describe_command(program, *words):
    text = subprocess.check_output([program, *words, "--help"], text=True)
    yield text.splitlines()[0].removeprefix("usage: ")
    for option in re.findall(r"^  (?:-\w,|   ) --\S+(?: [A-Z]+\b)?", text, re.MULTILINE):
        yield " ".join(["isthmus", *words, option.strip()])
    for word in re.findall(r"^  ([a-z]+) ", text, re.MULTILINE):
        yield from describe_command(program, *words, word)


def variables():
    sources = (path for folder in ("src", "geometry", "cli") for path in (ROOT / folder).rglob("*.[ch]"))
    return sorted({name for path in sources for name in re.findall(r'"(ISTHMUS_\w+)"', path.read_text())})


def listing(build):
    lines = [line for name in MODULES for line in describe_module(importlib.import_module(name))]
    return [*lines, *describe_command(build / "isthmus"), *variables()]


if __name__ == "__main__":
    sys.path.insert(0, str(Path(sys.argv[1]) / "python"))
    print(*listing(Path(sys.argv[1])), sep="\n")
