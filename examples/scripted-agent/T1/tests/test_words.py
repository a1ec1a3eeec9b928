import unittest

from wordcount.words import words


class Words(unittest.TestCase):
    def test_case_and_punctuation_go(self):
        self.assertEqual(words("Don't, TWO."), ["don't", "two"])
