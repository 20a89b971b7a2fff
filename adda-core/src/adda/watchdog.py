"""`python -m adda.watchdog STUDY` runs a study, and ends it with all its processes at twice its time budget."""

from adda.cli.watchdog import main

if __name__ == "__main__":
    main()
