# The first code to run from the vendored helper, under whichever Python is `python3`.
import sys

if sys.version_info < (3, 15):
    from skillgen_launcher.relaunch import relaunch

    relaunch()

from skillgen.__main__ import main

main()
