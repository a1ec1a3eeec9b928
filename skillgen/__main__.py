import gc

lazy from skillgen.cli import run

# Collecting cycles, while modules load and at exit, is a fifth of a short command's time. A long one still collects.
_OBJECTS_BETWEEN_COLLECTIONS = 200_000


def main() -> None:
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    try:
        run()
    finally:
        gc.freeze()


if __name__ == "__main__":
    main()
