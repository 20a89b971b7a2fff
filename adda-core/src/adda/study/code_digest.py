"""A digest of what Python source does, whatever its comments, docstrings and layout."""

import ast
import hashlib
import warnings
from collections.abc import Iterator
from itertools import groupby

# These say how the source was written, or follow from the rest of the tree.
_NO_MEANING = ("kind", "type_comment", "type_ignores", "ctx")


def code_digest(source: bytes) -> str | None:
    """None if this interpreter cannot parse the source."""
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(source)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None
    return hashlib.sha256("\n".join(_words(tree)).encode()).hexdigest()


def _words(tree: ast.AST) -> Iterator[str]:
    """The tree in prefix order. `ast.dump` will not do, since its text differs between versions of Python."""
    # A stack, since a generated formula can be nested deeper than Python may recurse.
    waiting: list[object] = [tree]
    while waiting:
        item = waiting.pop()
        if isinstance(item, ast.AST):
            fields = _fields(item)
            yield " ".join([type(item).__name__, *fields])
            waiting += reversed(fields.values())
        elif isinstance(item, list):
            yield f"list {len(item)}"
            waiting += reversed(item)
        else:
            # Python refuses to write a very long integer in decimal.
            yield hex(item) if type(item) is int else ascii(item)


def _fields(node: ast.AST) -> dict[str, object]:
    """Empty fields are left out, since each new version of Python adds some."""
    fields = {}
    for name, value in sorted(ast.iter_fields(node)):
        if isinstance(node, ast.JoinedStr):
            value = list(_pieces(value))
        elif isinstance(value, list):
            value = [each for each in value if not _does_nothing(each)]
        if name not in _NO_MEANING and value is not None and value != []:
            fields[name] = value
    return fields


def _pieces(parts: list[ast.expr]) -> Iterator[object]:
    """Of an f-string. Versions of Python split its literal text in different places."""
    for is_text, run in groupby(parts, lambda part: isinstance(part, ast.Constant)):
        if not is_text:
            yield from run
        elif text := "".join(ast.literal_eval(part) for part in run):
            yield text


def _does_nothing(node: object) -> bool:
    return isinstance(node, ast.Pass) or (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant))
