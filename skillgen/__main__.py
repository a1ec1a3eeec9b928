import gc


def main() -> None:
    # A command is short and makes next to no cycles; collecting them, at the start and at exit, is a fifth of its time.
    gc.disable()
    from skillgen.cli import run

    try:
        run()
    finally:
        gc.freeze()


if __name__ == "__main__":
    main()
