"""The rules that both wire formats share."""

import json
import re

_TYPES = ("object", "array", "string", "number", "integer", "boolean", "null")


class Violation(Exception):
    """The real service would answer this request with a 400."""


def require(condition, message):
    if not condition:
        raise Violation(message)


def strict_json(text, where):
    try:
        return json.loads(text, parse_constant=lambda name: require(False, f"{where}: {name} is not JSON"))
    except (TypeError, ValueError):
        raise Violation(f"{where}: not valid JSON") from None


def require_fields(value, where, required, optional=()):
    require(isinstance(value, dict), f"{where}: must be an object")
    require(not (missing := set(required) - set(value)), f"{where}: {sorted(missing)} required")
    require(not (extra := set(value) - {*required, *optional}), f"{where}: {sorted(extra)} not permitted")


def require_name(name, where):
    require(isinstance(name, str) and re.fullmatch(r"[a-zA-Z0-9_-]{1,64}", name), f"{where}: bad name {name!r}")


def require_tools(tools):
    """`tools` are (name, schema) pairs."""
    require(len(dict(tools)) == len(tools), "tools: names must be unique")
    for name, schema in tools:
        require_name(name, "tools")
        require(isinstance(schema, dict) and schema.get("type") == "object", f"{name}: the schema must be of an object")
        require(not {"anyOf", "oneOf", "allOf"} & set(schema), f"{name}: no anyOf, oneOf or allOf at the top level")
        _require_schema(schema, name)


def _require_schema(schema, where):
    if isinstance(schema, bool):
        return
    require(isinstance(schema, dict), f"{where}: a schema must be an object")
    kinds = schema.get("type", [])
    require(all(kind in _TYPES for kind in (kinds if isinstance(kinds, list) else [kinds])), f"{where}: bad type")
    require(kinds != "array" or "items" in schema, f"{where}: an array needs items")
    properties = schema.get("properties", {})
    require(set(schema.get("required", ())) <= set(properties), f"{where}: requires a property that it lacks")
    for name, part in properties.items():
        require(re.fullmatch(r"[a-zA-Z0-9_.-]{1,64}", name), f"{where}: bad property name {name!r}")
        _require_schema(part, f"{where}.{name}")
    for part in (*schema.get("anyOf", ()), *(schema[k] for k in ("items", "additionalProperties") if k in schema)):
        _require_schema(part, where)
