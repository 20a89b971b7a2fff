"""Finding an adapter, and asking it what it is."""

import asyncio
import os
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from subprocess import DEVNULL, PIPE
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field

from adda import Finding, StudyError
from adda.formatting import did_you_mean
from adda.system import running, scratch_folder
from adda_adapter.core import DESCRIPTOR_FLAG, handshake
from adda_adapter.documents import Document, Word, parsed, read_document
from adda_adapter.profiles import Source

SECONDS, MAX_BYTES = 5, 256 * 1024
MANIFEST = "adda.toml"
_ON_SOURCES = {"source-qualification", "policy-probe"}


def _in_order(words: list[str]) -> list[str]:
    if words != sorted(set(words)):
        raise ValueError("Lists must be sorted, with no duplicates")
    return words


Sorted = Annotated[list[Word], AfterValidator(_in_order)]


class Descriptor(Document):
    schema_version: Literal["adda.adapter-descriptor.v1"]
    name: Word
    version: Word
    protocol_version: Literal[2]
    domain: Word
    executable: Word
    profile_schemas: Sorted
    capabilities: Sorted
    measurement_contracts: Sorted
    source_formats: Sorted = Field([])


class Manifest(Document):
    """`known_good` must evaluate, and `known_bad` must fail."""

    schema_version: Literal["adda.environment.v1", 1, "1"]
    environment_id: Word
    domain: Word
    adapter: Word
    adapter_version: Word
    native_format: Word
    source: Source
    known_good: dict[str, Any] | None = None
    known_bad: dict[str, Any] | None = None


@dataclass(frozen=True)
class Adapter:
    path: str
    descriptor: Descriptor

    def command(self, capability: str, *words: object) -> list[str]:
        if capability not in self.descriptor.capabilities:
            problem = f'The adapter "{self.descriptor.name}" does not declare the capability {capability}.'
            raise StudyError(Finding(problem, f"It has: {', '.join(self.descriptor.capabilities) or 'none'}."))
        return [self.path, *handshake(self.descriptor.name), *map(str, words)]


def _search_path() -> list[str]:
    """Never the current folder, which may be someone else's study. Last comes adda's own, active or not."""
    return [*(entry for entry in os.get_exec_path() if os.path.isabs(entry)), os.path.dirname(sys.executable)]


def executable_of(name: str) -> str | None:
    return None if "/" in name else shutil.which(f"adda-{name}", path=os.pathsep.join(_search_path()))


def installed_adapters() -> list[str]:
    names = {path.name.removeprefix("adda-") for entry in _search_path() for path in Path(entry).glob("adda-*")}
    return sorted(filter(executable_of, names))


def find_adapter(name: str) -> Adapter:
    """Raises `StudyError` with each rule that its descriptor breaks."""
    if not (path := executable_of(name)):
        raise StudyError(
            Finding(
                f"There is no executable adda-{name} on PATH.",
                f"{did_you_mean(name, installed_adapters())} Or install it.",
            )
        )
    # The caller may be in an event loop of its own.
    with ThreadPoolExecutor(1) as thread:
        descriptor = parsed(
            Descriptor, thread.submit(asyncio.run, _query(path)).result(), f"The descriptor of adda-{name}"
        )
    has = set(descriptor.capabilities)
    rules = {
        f'its name must be "{name}", to match the file': descriptor.name == name,
        f'its executable must be "adda-{name}", to match the file': descriptor.executable == f"adda-{name}",
        "it must list source_formats to declare a source capability": descriptor.source_formats
        or not has & _ON_SOURCES,
        "it must declare policy-probe to declare probe-run-v1": "policy-probe" in has or "probe-run-v1" not in has,
    }
    if broken := [rule for rule, holds in rules.items() if not holds]:
        raise StudyError(*(Finding(f"The descriptor of adda-{name} breaks a rule:", f"{rule}.") for rule in broken))
    return Adapter(path, descriptor)


async def _query(path: str) -> str:
    def refusal(problem: str, fix: str) -> StudyError:
        return StudyError(Finding(f"`{path} {DESCRIPTOR_FLAG}` {problem}.", fix))

    out, err = bytearray(), bytearray()

    async def read(stream: Any, into: bytearray) -> None:
        while chunk := await stream.read(1 << 16):
            into += chunk
            if len(out) + len(err) > MAX_BYTES:
                raise refusal("wrote more than the limit of 256 KiB", "Print only the descriptor.")

    with scratch_folder() as empty:
        async with running([path, DESCRIPTOR_FLAG], cwd=empty, stdin=DEVNULL, stdout=PIPE, stderr=PIPE) as process:
            reading = [asyncio.create_task(read(*pair)) for pair in ((process.stdout, out), (process.stderr, err))]
            try:
                async with asyncio.timeout(SECONDS):
                    await asyncio.gather(*reading)
                    code = await process.wait()
            except TimeoutError:
                raise refusal(
                    f"took more than the limit of {SECONDS} seconds", "Answer before loading the solver."
                ) from None
            finally:
                for task in reading:
                    task.cancel()
                await asyncio.wait(reading)
                draining = asyncio.create_task(_discard(process.stderr))
        await draining
    if code:
        raise refusal(f"exited with code {code}: {err.decode(errors='replace').strip()[-500:]}", "It must exit 0.")
    return out.decode("utf-8-sig", "replace")


async def _discard(stream: Any) -> None:
    while await stream.read(1 << 16):
        pass


def open_environment(path: Path) -> tuple[Path, Manifest, Adapter]:
    """A folder with adda.toml, or that file; its manifest, and the adapter that it is pinned to."""
    file = (path / MANIFEST if path.is_dir() else path).resolve()
    manifest = read_document(Manifest, file)
    adapter = find_adapter(manifest.adapter)
    has = adapter.descriptor
    for key, offered in (
        ("adapter_version", [has.version]),
        ("domain", [has.domain]),
        ("native_format", has.source_formats),
    ):
        if (wanted := getattr(manifest, key)) not in offered:
            problem = f'{file}: {key} is "{wanted}", but {adapter.path} has {", ".join(offered) or "none"}.'
            raise StudyError(Finding(problem, "Install the adapter that it names, or correct the manifest."))
    return file, manifest, adapter
