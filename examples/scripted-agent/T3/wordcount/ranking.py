from collections import Counter

from wordcount.words import words


def top(text: str) -> list[tuple[str, int]]:
    return Counter(words(text)).most_common(3)
