"""`python -m adda STUDY` is `adda run STUDY`."""

import sys

from adda.cli.app import main

if __name__ == "__main__":
    main(sys.argv[1:], default="run")
