"""Runs skillgen, and SIGKILLs its process group just before its Nth step: `dying.py N ARGUMENTS`.

A step is the start of a process, the replacement or removal of a file, or a write to the journal.
"""

import os
import signal
import sys

from skillgen.__main__ import main

left = int(sys.argv.pop(1))


def count_down(event, arguments):
    global left
    appends = event == "open" and str(arguments[0]).endswith(".jsonl") and "a" in str(arguments[1])
    removes = event == "os.remove" and "draft" not in str(arguments[0]) and os.path.isabs(arguments[0])
    if event == "subprocess.Popen":
        # Dying before a git call that only reads is the same as dying after it.
        readers = {"rev-parse", "diff-tree", "diff-files", "diff-index", "ls-files", "ls-tree", "config", "version"}
        private = {"write-tree", "read-tree", "update-index", "hash-object", "stripspace"}
        if (readers | private) & set(arguments[1]):
            return
    if event in ("subprocess.Popen", "os.rename") or appends or removes:
        left -= 1
        if not left:
            os.killpg(0, signal.SIGKILL)


sys.addaudithook(count_down)
main()
