import unittest

from wordcount.reading import minutes


class Reading(unittest.TestCase):
    def test_minutes_are_rounded_up(self):
        self.assertEqual([minutes(count) for count in (0, 3, 200, 201)], [0, 1, 1, 2])
