import unittest

from wordcount.ranking import top


class Ranking(unittest.TestCase):
    def test_ties_are_in_alphabetical_order(self):
        self.assertEqual(top("d c b a d"), [("d", 2), ("a", 1), ("b", 1)])
