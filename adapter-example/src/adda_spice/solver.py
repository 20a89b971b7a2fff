"""One simulation."""

import subprocess
from pathlib import Path
from typing import Any


def simulate(manifest: Path, design: dict[str, Any], folder: Path) -> dict[str, Any]:
    """A result of the verb evaluate, without its request's id."""
    if not all(isinstance(value, int | float) and value > 0 for value in design.values()):
        return {"state": "failed", "reason": "every part needs a value above 0"}
    netlist = manifest.with_name("ladder.cir").read_text()
    for name, value in design.items():
        netlist = netlist.replace(f"{{{{{name}}}}}", repr(value))
    try:
        ended = subprocess.run(["ngspice", "-b"], input=netlist, text=True, cwd=folder, capture_output=True)
    except OSError as error:
        return {"state": "infrastructure", "reason": f"ngspice could not be started: {error}"}
    if ended.returncode or not (result := folder / "result.txt").exists():
        return {"state": "failed", "reason": f"ngspice exited with code {ended.returncode} and no result"}
    pairs = (line.split(" = ") for line in result.read_text().splitlines())
    outputs = {name: {"value": float(value), "unit": "dB"} for name, value in pairs}
    return {"state": "ok", "outputs": outputs, "artifacts": [result.name]}
