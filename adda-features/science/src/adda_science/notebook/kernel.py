"""Executes a notebook on nbclient, with the kernel confined."""

import asyncio
import contextlib
import logging
import math
import os
import signal
import sys
from collections.abc import Sequence
from typing import Any

from jupyter_client.kernelspec import KernelSpec, KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError, CellTimeoutError, DeadKernelError
from nbformat import NotebookNode

from adda.features import Confined

MAX_OUTPUT_CHARACTERS = 30_000_000
_QUIET = logging.Logger("adda.notebook")
_QUIET.addHandler(logging.NullHandler())


class _OneSpec(KernelSpecManager):
    """adda's own interpreter, whatever the user's kernelspecs say."""

    argv: Sequence[str] = ()

    def get_kernel_spec(self, kernel_name: str) -> KernelSpec:
        return KernelSpec(argv=list(self.argv), language="python", display_name="adda")


class _Client(NotebookClient):
    shown = 0
    asked_to_exit = False

    def process_message(self, msg: dict[str, Any], cell: NotebookNode, cell_index: int) -> NotebookNode | None:
        self.shown += len(str(msg["content"]))
        if self.shown > MAX_OUTPUT_CHARACTERS:
            _terminate(self.km)
            return None
        return super().process_message(msg, cell, cell_index)


async def execute(notebook: NotebookNode, confined: Confined, seconds: float) -> str | None:
    """Fills in the outputs. Gives what went wrong, or None if every cell ran to its end."""
    specs = _OneSpec()
    specs.argv = confined.command(sys.executable, "-P", "-m", "ipykernel_launcher", "-f", "{connection_file}")
    files = {"ip": str(confined.temp / "k"), "connection_file": str(confined.temp / "kernel.json")}
    kernel = AsyncKernelManager(kernel_spec_manager=specs, transport="ipc", log=_QUIET, **files)
    client = _Client(notebook, kernel, timeout=math.ceil(seconds), record_timing=False, log=_QUIET)
    client.force_raise_errors = client.coalesce_streams = True

    def note_exit(execute_reply: dict[str, Any], **_: Any) -> None:
        client.asked_to_exit |= any(
            item["source"] == "ask_exit" for item in execute_reply["content"].get("payload", ())
        )

    client.on_cell_executed = note_exit
    client.reset_execution_trackers()
    # nbclient's own execute() would take over the host's signal handlers.
    with open(os.devnull, "w") as nowhere:
        try:
            await client.async_start_new_kernel(cwd=confined.folder, env=confined.env, stdout=nowhere, stderr=nowhere)
            try:
                await client.async_start_new_kernel_client()
            except RuntimeError as error:
                return f"the kernel did not start: {error}"
            for index, cell in enumerate(notebook.cells):
                if problem := await _execute_cell(client, index, seconds):
                    return f'cell "{cell.metadata.name}" {problem}'
            return None
        finally:
            _terminate(kernel)
            while await kernel.is_alive():
                await asyncio.sleep(0.01)
            if client.kc:
                client.kc.stop_channels()
            await kernel.cleanup_resources()


async def _execute_cell(client: _Client, index: int, seconds: float) -> str | None:
    cell, problem = client.nb.cells[index], None
    try:
        await client.async_execute_cell(cell, index, execution_count=client.code_cells_executed + 1)
    except CellExecutionError as error:
        problem = f"raised {error.ename}: {error.evalue[:1500]}"
    except CellTimeoutError:
        problem = f"had not ended after {seconds:g} s."
    except DeadKernelError:
        # nbclient reports its own cancellation as a dead kernel.
        if (task := asyncio.current_task()) and task.cancelling():
            raise asyncio.CancelledError from None
        problem = "killed the kernel."
    if client.shown > MAX_OUTPUT_CHARACTERS:
        return f"shows over {MAX_OUTPUT_CHARACTERS:,} characters. Show less."
    if client.asked_to_exit:
        return "tells the kernel to exit."
    errors = [output for output in cell.get("outputs", ()) if output.output_type == "error"]
    return problem or (f"raised {errors[0].ename}: {errors[0].evalue[:1500]}" if errors else None)


def _terminate(kernel: Any) -> None:
    """Only the keeper is signalled: jupyter_client's SIGKILL would not let it end the kernel's descendants."""
    process = kernel.provisioner and kernel.provisioner.process
    if process:
        with contextlib.suppress(ProcessLookupError):
            process.send_signal(signal.SIGTERM)
