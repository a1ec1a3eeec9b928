# The first code to run from the vendored helper. Any Python, even 2, must be able to parse this file.
import sys

if sys.version_info < (3, 15):  # noqa: UP036
    sys.exit("skillgen needs Python 3.15 or newer, and this is " + sys.version.split()[0] + "; use a newer python3")

from skillgen.__main__ import main

main()
