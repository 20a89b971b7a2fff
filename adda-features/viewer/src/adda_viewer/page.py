"""The page: one document that holds its styles, its scripts and its data, and asks no other site for anything."""

import base64
import html
import json
import secrets
from functools import cache
from importlib.resources import files
from string import Template
from typing import Any

from pydantic_core import PydanticSerializationError, to_json

_HOME = files("adda_viewer")


def as_json(value: Any) -> bytes:
    """NaN and the infinities become the strings "NaN", "Infinity" and "-Infinity"."""
    try:
        return to_json(value, inf_nan_mode="strings", fallback=str)
    except PydanticSerializationError:
        # The record can hold half of a surrogate pair, and UTF-8 cannot.
        text = json.dumps(value, ensure_ascii=False, default=lambda other: getattr(other, "__dict__", str(other)))
        return to_json(json.loads(text.encode(errors="replace")), inf_nan_mode="strings")


def page(update: dict[str, Any], answers: dict[str, Any] | None = None) -> bytes:
    """With `answers`, which are all that the page could ask a server, it stands alone."""
    summary = update.get("summary")
    title = f"{summary['status']} · {summary['study']}" if summary else "adda"
    fields = {"nonce": secrets.token_urlsafe(16), "title": html.escape(title), **_assets()}
    fields["connect"] = "'self'" if answers is None else "'none'"
    before, after = (Template(half).substitute(fields) for half in _read("web/page.html").split("$data"))
    # With no "<" in it, no text can end the element that holds it.
    data = as_json({"update": update, "answers": answers}).replace(b"<", b"\\u003c")
    return b"".join([before.encode(errors="replace"), data, after.encode()])


@cache
def _assets() -> dict[str, str]:
    modules = {
        f"adda/{script.name}": f"data:text/javascript;base64,{base64.b64encode(script.read_bytes()).decode()}"
        for script in (_HOME / "web").iterdir()
        if script.name.endswith(".js")
    }
    return {
        "style": _read("web/page.css"),
        "echarts": _read("vendor/echarts.min.js"),
        "modules": json.dumps({"imports": modules}),
    }


def _read(path: str) -> str:
    return (_HOME / path).read_text(encoding="utf-8")
