import unittest

from wordcount.__main__ import main


class Main(unittest.TestCase):
    def test_words_are_counted(self):
        self.assertIn("words: 3", main("one two two"))
