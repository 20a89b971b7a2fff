"""Finds plugins, one by one, so that a broken one stops only the runs that need it."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

import pluggy
from importlib_metadata import distributions, entry_points, requires

from adda.errors import Finding, StudyError, did_you_mean
from adda.plan import hooks
from adda.plan.hooks import KINDS

_HOOKS = {f"adda_{kind}s": kind for kind in KINDS}


@dataclass
class Plugin:
    """What one entry point declares, by kind, and what is wrong with it."""

    package: str
    declared: defaultdict[str, list[Any]] = field(default_factory=lambda: defaultdict(list))
    findings: list[Finding] = field(default_factory=list)


def name_of(declaration: Any) -> str:
    """The name of a declaration, which graphs and agents may list either by its name or as itself."""
    if isinstance(declaration, str):
        return declaration
    return str(getattr(declaration, "key", None) or getattr(declaration, "name", ""))


@dataclass(frozen=True)
class Plugins:
    """Every plugin that was found, sound or not."""

    plugins: tuple[Plugin, ...]

    def every(self, kind: str) -> list[tuple[Any, Plugin]]:
        return [(declaration, plugin) for plugin in self.plugins for declaration in plugin.declared[kind]]

    def declared(self, kind: str) -> list[Any]:
        return [declaration for declaration, _ in self.every(kind)]

    def names(self, kind: str) -> list[str]:
        return sorted({name_of(declaration) for declaration, _ in self.every(kind)})

    @property
    def broken(self) -> list[Finding]:
        return [finding for plugin in self.plugins for finding in plugin.findings]

    def duplicates(self, kind: str) -> Iterator[Finding]:
        for name in self.names(kind):
            yield from self._clash(kind, name)

    def get(self, kind: str, name: str, named_by: str) -> Any:
        """The one sound declaration of that name. `named_by` begins the sentence that says it is missing."""
        found = [(declaration, plugin) for declaration, plugin in self.every(kind) if name_of(declaration) == name]
        if not found:
            problem = f'{named_by} "{name}", but no installed plugin provides that {kind}.'
            fix = f"{did_you_mean(name, self.names(kind))} {how_to_install()}"
            raise StudyError(Finding(problem, fix), *self.broken)
        if findings := [*self._clash(kind, name), *found[0][1].findings]:
            raise StudyError(*findings)
        return found[0][0]

    def _clash(self, kind: str, name: str) -> Iterator[Finding]:
        packages = [plugin.package for declaration, plugin in self.every(kind) if name_of(declaration) == name]
        if len(packages) > 1 and name != "*":
            problem = f'The {kind} name "{name}" is a duplicate: it is declared by {" and by ".join(packages)}.'
            yield Finding(problem, "Rename one, or uninstall its package.")


def load_plugins(extra: Iterable[object] = ()) -> Plugins:
    """The installed plugins, and then `extra`: modules or objects that implement hooks."""
    points = sorted(entry_points(group="adda"), key=lambda point: point.name)
    installed = [_read(point.dist.name if point.dist else point.name, point.value, point.load) for point in points]
    given = [(getattr(plugin, "__name__", type(plugin).__name__), plugin) for plugin in extra]
    return Plugins((*installed, *(_read(name, name, lambda p=plugin: p) for name, plugin in given)))  # type: ignore[misc]


def installed(kind: str) -> list[Any]:
    """What the installed plugins declare of one kind, such as "panel"."""
    return load_plugins().declared(kind)


def how_to_install() -> str:
    """Advice for a name that nothing provides. It lists the packages of core's `standard` extra that are missing."""
    standard = (re.split(r"[^\w-]", line)[0] for line in requires("adda-core") or () if "standard" in line)
    if missing := [name for name in standard if not any(distributions(name=name))]:
        return f"Or install the package that provides it. Of adda's own, these are not installed: {', '.join(missing)}."
    return "Or install the package that provides it."


def _read(package: str, where: str, load: Callable[[], object]) -> Plugin:
    plugin = Plugin(package)

    def fault(problem: str, fix: str) -> None:
        plugin.findings.append(Finding(f"Plugin {package} ({where}) {problem}.", fix))

    try:
        module = load()
    except (Exception, SystemExit) as error:  # noqa: BLE001
        fault(f"does not import: {type(error).__name__}: {error}", f"Fix it, or run `pip uninstall {package}`.")
        return plugin
    registry = pluggy.PluginManager("adda")
    registry.add_hookspecs(hooks)
    try:
        registry.register(module)
        registry.check_pending()
    except pluggy.PluginValidationError as error:
        marked = [name for name in dir(module) if registry.parse_hookimpl_opts(module, name) is not None]
        unknown = [name for name in marked if name not in _HOOKS]
        for name in unknown:
            fault(f'implements "{name}", which is not a hook', did_you_mean(name, _HOOKS))
        if not unknown:
            fault(f"has a wrong hook: {' '.join(str(error).split())}", "adda's hooks take no arguments.")
    for hook, kind in _HOOKS.items():
        caller = getattr(registry.hook, hook)
        if hasattr(module, hook) and not caller.get_hookimpls() and not plugin.findings:
            fault(f"defines {hook}, but not as a hook", "Put @adda.hookimpl above it.")
        try:
            answers = caller()
        except Exception as error:  # noqa: BLE001
            fault(f"fails in {hook}: {type(error).__name__}: {error}", f"Fix it, or run `pip uninstall {package}`.")
            continue
        for answer in answers:
            if isinstance(answer, list | tuple) and all(isinstance(d, KINDS[kind]) and name_of(d) for d in answer):
                plugin.declared[kind] += answer
            else:
                wanted = f"Return a list of {KINDS[kind].__name__} instances, each with a name."
                fault(f"returns {answer!r:.80} from {hook}", wanted)
    return plugin
