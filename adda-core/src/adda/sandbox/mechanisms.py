"""Each mechanism turns a policy into a prefix for a command."""

import json
import os
import sys
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path

from adda.sandbox.policy import Access, Policy, real_path

_DEVICES = ("/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/shm")
# For one folder. bubblewrap reads the table of mounts again for each, so their cost grows with the square.
_MOST_MOUNTS = 300


def bubblewrap(policy: Policy, folder: Path, scratch: Path) -> list[str]:
    command = ["bwrap", "--unshare-all", "--die-with-parent", "--new-session", "--cap-drop", "ALL"]
    command += ["--share-net"] if policy.network else []
    command += ["--proc", "/proc", "--dev", "/dev"]
    # Links come first, so that a mount covers those that it brings itself.
    for link in sorted({link for name in policy.names for link in _links_on_the_way_to(name)}):
        command += ["--symlink", os.readlink(link), str(link)]
    covers, fixed = [], _fixed_folders(policy)
    for path, access in sorted((dict(policy.changes()) | dict.fromkeys(fixed, "read")).items()):
        if path in fixed:
            command += ["--tmpfs", str(path), *(word for entry in fixed[path] for word in _showing(entry))]
            covers += ["--remount-ro", str(path)]
        elif access != "none":
            command += ["--bind" if access == "write" else "--ro-bind", str(path), str(path)]
        elif path.parent in fixed and not path.is_dir():
            continue
        elif path.is_dir():
            command += ["--tmpfs", str(path)]
            covers += ["--remount-ro", str(path)]
        else:
            command += ["--ro-bind", "/dev/null", str(path)]
    # jupyter_client sets JPY_PARENT_PID, and a kernel that cannot see that process exits.
    return [*command, *covers, "--remount-ro", "/", "--unsetenv", "JPY_PARENT_PID", "--chdir", str(folder), "--"]


def _fixed_folders(policy: Policy) -> dict[Path, list[Path]]:
    """The guarded folders, each with the entries to show.

    A mount of the whole folder would show what is written there later, and a hidden file that an editor replaces.
    """
    fixed = {}
    for folder, names in policy.guarded.items():
        if policy.access(folder) == "read" and os.access(folder, os.R_OK):
            entries = (folder / name for name in names)
            shown = [entry for entry in entries if entry.is_symlink() or policy.access(entry) != "none"]
            if len(shown) <= _MOST_MOUNTS:
                fixed[folder] = shown
    return fixed


def _showing(entry: Path) -> list[str]:
    if entry.is_symlink():
        return ["--symlink", os.readlink(entry), str(entry)]
    return ["--ro-bind-try", str(entry), str(entry)]


def _links_on_the_way_to(path: Path) -> Iterator[Path]:
    if not os.path.exists(path):
        return
    for step in (path, *path.parents):
        if step.is_symlink():
            link = real_path(step.parent) / step.name
            yield link
            yield from _links_on_the_way_to(link.parent / os.readlink(link))


def landlock(policy: Policy, folder: Path, scratch: Path) -> list[str]:
    changes = dict(policy.changes())
    allowed = {
        path: right for root, access in changes.items() for path, right in _around(root, access, changes, policy)
    }
    allowed |= {"/proc": "read"} | dict.fromkeys(_DEVICES, "write")
    # A file, since one argument may hold only 128 kB.
    rules = scratch / "landlock.json"
    rules.write_text(json.dumps({"allow": allowed, "network": policy.network}))
    return [sys.executable, "-I", "-S", str(Path(__file__).with_name("landlock.py")), str(rules)]


def _around(path: Path, access: Access, changes: Mapping[Path, Access], policy: Policy) -> Iterator[tuple[str, str]]:
    """Landlock can only allow, so a folder that holds something hidden is allowed entry by entry."""
    if access == "none":
        return
    inside = {other: rule for other, rule in changes.items() if path in other.parents}
    if "none" not in inside.values():
        yield str(path), access
        return
    yield str(path), "list"
    for name in policy.guarded.get(path) or (os.listdir(path) if os.access(path, os.R_OK) else ()):
        entry = path / name
        if entry not in inside and not entry.is_symlink():
            yield from _around(entry, access, inside, policy)


def sandbox_exec(policy: Policy, folder: Path, scratch: Path) -> list[str]:
    """In a Seatbelt profile the last rule that matches wins."""
    lines = [
        "(version 1) (deny default)",
        "(allow process-fork process-exec sysctl-read file-read-metadata ipc-posix-sem ipc-posix-shm)",
        "(allow signal process-info* (target same-sandbox))",
        '(allow file-read-data (literal "/"))',
        '(allow file-read* file-write-data (subpath "/dev/fd") (regex #"^/dev/(null|zero|u?random)$"))',
        '(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo"))',
        "(allow network* mach-lookup system-socket)" if policy.network else "",
    ]
    for path, access in policy.changes():
        place = f"(subpath {json.dumps(str(path), ensure_ascii=False)})"
        rule = {"none": "deny file-read-data", "read": "allow file-read*", "write": "allow file* network*"}[access]
        lines.append(f"({rule} {place})")
    return ["sandbox-exec", "-p", "\n".join(lines)]


MECHANISMS: Mapping[str, Callable[[Policy, Path, Path], list[str]]] = {
    "bubblewrap": bubblewrap,
    "landlock": landlock,
    "sandbox-exec": sandbox_exec,
}
