"""For authors of commands: reading studies and settings as `adda run` does, with the same errors."""

from adda.plan.plugins import installed
from adda.run.prior import read_prior
from adda.study.schema import read_config
from adda.study.settings import parse_settings
from adda.study.study import load_study, read_settings
from adda.terminal.findings import print_findings

__all__ = ["installed", "load_study", "parse_settings", "print_findings", "read_config", "read_prior", "read_settings"]
