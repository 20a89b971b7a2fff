"""A tool's arguments: the schema that a model is shown, and the reading of what it sends."""

import inspect
import json
import re
from collections.abc import Mapping, Sequence
from typing import Annotated, Any, get_args, get_origin, get_type_hints

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, ValidationError, create_model
from pydantic_core import to_jsonable_python

from adda.api.declarations import Gate, Tool
from adda.api.seat import ToolSchema
from adda.errors import Refusal
from adda.study.schema import explain

MAX_ARGUMENT_CHARACTERS = 4_000_000
# The type of an argument that must say something.
Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=20_000)]


class Signature:
    """A tool with the fields that its gates add. `narrowed` replaces the types of its own parameters."""

    def __init__(self, tool: Tool, gates: Sequence[Gate], narrowed: Mapping[str, Any]) -> None:
        self.tool = tool
        hints = get_type_hints(tool.function, include_extras=True) | dict(narrowed)
        parameters = inspect.signature(tool.function).parameters
        self.takes_context = "ctx" in parameters
        self.own = [name for name in parameters if name != "ctx"]
        fields: dict[str, Any] = {}
        for name in self.own:
            default = parameters[name].default
            fields[name] = _described(hints.get(name, str)), ... if default is inspect.Parameter.empty else default
        self._added = {name: f for gate in gates if gate.args for name, f in gate.args.model_fields.items()}
        if twice := sorted(fields.keys() & self._added.keys()):
            raise TypeError(f"a gate adds {', '.join(twice)}, which the tool already has")
        fields |= {name: (info.annotation, info) for name, info in self._added.items()}
        self._model: type[BaseModel] = create_model(tool.name, __config__=ConfigDict(extra="forbid"), **fields)
        schema = self._model.model_json_schema()
        self.schema = ToolSchema(tool.name, tool.description, _plain(schema, schema.get("$defs", {})))

    def added_in(self, arguments: Mapping[str, Any]) -> dict[str, Any]:
        """The arguments that gates added, as JSON."""
        return {name: to_jsonable_python(arguments[name]) for name in self._added}

    def read(self, sent: Mapping[str, Any] | str) -> BaseModel:
        """Forgives what models commonly do: null for a missing value, and JSON inside a string."""
        data = {name: value for name, value in as_mapping(sent).items() if value is not None}
        try:
            return self._model.model_validate(data)
        except ValidationError as error:
            for fault in error.errors():
                if len(fault["loc"]) == 1 and re.fullmatch("(list|tuple|dict|model)_type", fault["type"]):
                    data[str(fault["loc"][0])] = _reshaped(fault["input"], fault["type"])
        try:
            return self._model.model_validate(data)
        except ValidationError as error:
            faults = " ".join(f"{problem} {fix}" for problem, fix in list(explain(error, self._model))[:5])
            raise Refusal(f"{self.tool.name} was not run: {faults}") from None


def as_mapping(sent: object) -> Mapping[str, Any]:
    """A call's arguments as a JSON object, whether they came as one, as its text, or not at all."""
    text = sent if isinstance(sent, str) else json.dumps(sent or {})
    if len(text) > MAX_ARGUMENT_CHARACTERS:
        raise Refusal(f"The call was not run: its arguments are over {MAX_ARGUMENT_CHARACTERS:,} characters.")
    try:
        # Half a surrogate pair is valid JSON, but can be neither sent nor saved.
        data = json.loads(json.dumps(json.loads(text.strip() or "{}"), ensure_ascii=False).encode(errors="replace"))
        data = json.loads(data) if isinstance(data, str) else data
    except (ValueError, RecursionError):
        data = ""
    if not isinstance(data, dict | None):
        raise Refusal("The call was not run: its arguments are not a complete JSON object. Send it again, whole.")
    return data or {}


def _reshaped(value: Any, fault: str) -> Any:
    try:
        parsed = json.loads(value) if isinstance(value, str) else value
    except (ValueError, RecursionError):
        parsed = value
    if fault in ("list_type", "tuple_type") and not isinstance(parsed, list):
        return [parsed if isinstance(parsed, dict) else value] if value != "" else []
    return parsed


def _described(hint: Any) -> Any:
    if get_origin(hint) is not Annotated:
        return hint
    kind, *notes = get_args(hint)
    return Annotated[kind, *(Field(description=note) if isinstance(note, str) else note for note in notes)]


def _plain(schema: Any, definitions: Mapping[str, Any]) -> Any:
    """Without references, titles, lengths or null branches, which cost tokens and confuse small models."""
    if isinstance(schema, list):
        return [_plain(part, definitions) for part in schema]
    if not isinstance(schema, dict):
        return schema
    schema = dict(schema)
    if len(branches := [b for b in schema.get("anyOf", ()) if b != {"type": "null"}]) == 1:
        del schema["anyOf"]
        schema = branches[0] | schema
    elif branches:
        schema["anyOf"] = branches
    if "$ref" in schema:
        target = definitions[schema.pop("$ref").rpartition("/")[2]]
        schema = {key: value for key, value in target.items() if key != "description"} | schema
    if "const" in schema:
        schema["enum"] = [schema.pop("const")]
    plain = {}
    for key, value in schema.items():
        if key == "properties":
            plain[key] = {name: _plain(part, definitions) for name, part in value.items()}
        elif key not in ("title", "$defs", "minLength", "maxLength") and (key, value) not in (
            ("default", None),
            ("additionalProperties", False),
        ):
            plain[key] = _plain(value, definitions)
    return plain
