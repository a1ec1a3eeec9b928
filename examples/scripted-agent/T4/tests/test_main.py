import unittest

from wordcount.__main__ import main


class Main(unittest.TestCase):
    def test_words_are_counted(self):
        self.assertIn("words: 3", main("one two two"))

    def test_the_statistics_follow(self):
        self.assertEqual(main("One two, TWO.").splitlines()[1:], ["top: two (2), one (1)", "minutes: 1"])
