import gc
import sys
lazy import signal

lazy from skillgen.cli import run

# Collecting cycles, while modules load and at exit, is a fifth of a short command's time. A long one still collects.
_OBJECTS_BETWEEN_COLLECTIONS = 200_000
# These are short, and use little of what they and their libraries import. Not loading it saves a tenth of their time.
_IMPORT_ON_USE = ("waves", "lint", "status", "summary")


def main() -> None:
    if sys.argv[1:] and sys.argv[1] in _IMPORT_ON_USE:
        sys.set_lazy_imports("all")
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    try:
        if sys.argv[1:2] == ["run"]:
            _run_heeding_one_interrupt()
        else:
            run()
    finally:
        gc.freeze()


def _run_heeding_one_interrupt() -> None:
    """People press Ctrl-C again and again to stop a run, and a later one must not break into its last words."""

    def interrupt(*_: object) -> None:
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        raise KeyboardInterrupt

    signal.signal(signal.SIGINT, interrupt)
    try:
        try:
            run()
        finally:
            signal.signal(signal.SIGINT, signal.SIG_IGN)
    except KeyboardInterrupt:
        sys.exit(130)


if __name__ == "__main__":
    main()
