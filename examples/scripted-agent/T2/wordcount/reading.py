from math import ceil

WORDS_A_MINUTE = 200


def minutes(word_count: int) -> int:
    return ceil(word_count / WORDS_A_MINUTE)
