"""Every tool of core's, for `resolve`."""

from adda.tools.delegation import Cancel, Delegate, Report, Wait
from adda.tools.evaluations import Evaluate, Query
from adda.tools.files import Edit, Read, Write
from adda.tools.ladder import Done
from adda.tools.review import Verdict
from adda.tools.shell import Bash, RunPython

CORE_TOOLS = (Delegate, Wait, Cancel, Report, Done, Verdict, Evaluate, Query, Read, Write, Edit, RunPython, Bash)
