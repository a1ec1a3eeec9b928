import gc
import sys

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
        run()
    finally:
        gc.freeze()


if __name__ == "__main__":
    main()
