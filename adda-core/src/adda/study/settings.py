"""Config keys that are given on the command line."""

from collections.abc import Iterable
from typing import Any

from adda.errors import Finding, StudyError


def parse_settings(settings: Iterable[str] | None) -> dict[str, Any]:
    """KEY=VALUE words, as overrides by dotted key."""
    from yaml import YAMLError

    from adda.study.yaml12 import parse_yaml

    found = {}
    for setting in settings or ():
        key, equals, value = setting.partition("=")
        try:
            if not equals or not key.strip():
                raise YAMLError
            found[key.strip()] = parse_yaml(value)
        except YAMLError:
            fix = "Write KEY=VALUE with the value as in config.yaml, such as evaluator.workers=4."
            raise StudyError(Finding(f'The setting "{setting}" cannot be read.', fix)) from None
    return found
