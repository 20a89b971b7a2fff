"""Files that are written whole, and processes that outlive neither their use nor the host."""

from adda.record.views import replace_file
from adda.sandbox.processes import run_process, running
from adda.sandbox.sandbox import scratch_folder

__all__ = ["replace_file", "run_process", "running", "scratch_folder"]
