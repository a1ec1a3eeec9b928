import sys

from wordcount.ranking import top
from wordcount.reading import minutes


def main(text: str) -> str:
    count = len(text.split())
    frequent = ", ".join(f"{word} ({times})" for word, times in top(text))
    return f"words: {count}\ntop: {frequent}\nminutes: {minutes(count)}"


if __name__ == "__main__":
    print(main(sys.stdin.read()))
