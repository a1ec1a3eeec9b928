import sys


def main(text: str) -> str:
    return f"words: {len(text.split())}"


if __name__ == "__main__":
    print(main(sys.stdin.read()))
