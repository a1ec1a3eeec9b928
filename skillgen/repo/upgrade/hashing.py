"""Format 1 hashed the `repr` of its values, which spells a character by whether that Python's Unicode had it."""

import re

from skillgen.files import digest
from skillgen.repo.codec import OLD_DIGEST

# The code points that Python 3.12, 3.13, 3.14 and 3.15 each began to print, where the one before escaped them.
_ADDED = (
    "cf3 ece 10efd-10eff 1123f-11241 11b00-11b09 11f00-11f59 1342f-13455 1b132 1b155 1d2c0-1d2d3 1df25-1df2a "
    "1e030-1e08f 1e4d0-1e4f9 1f6dc 1f774-1f77f 1f7d9 1fa75-1fa77 1fa87-1fa88 1faad-1faaf 1fabb-1fabf 1face-1facf "
    "1fada-1fadb 1fae8 1faf7-1faf8 2b739 31350-323af",
    "2ffc-2fff 31ef 2ebf0-2ee5d",
    "897 1b4e-1b4f 1b7f 1c89-1c8a 2427-2429 31e4-31e5 a7cb-a7cd a7da-a7dc 105c0-105f3 10d40-10d8f 10ec2-10efc "
    "11380-113e2 116d0-116e3 11bc0-11bf9 11f5a 13460-143fa 16100-16139 16d40-16d79 18cff 1cc00-1ceb3 1e5d0-1e5ff "
    "1f8b2-1f8c1 1fa89-1fa8f 1fabe 1fac6 1fadc-1fadf 1fae9 1fbcb-1fbef",
    "88f c5c cdc 1acf-1aeb 20c1 2b96 a7ce-a7cf a7d2 a7d4 a7f1 fbc3-fbd2 fd90-fd91 fdc8-fdce 10940-10959 10ec5-10efb "
    "11b60-11b67 11db0-11de9 16ea0-16ed3 16ff2-16ff6 187f8-187ff 18d09-18df2 1ccfa-1ccfc 1ceba-1cef0 1e6c0-1e6ff "
    "1f6d8 1f777-1f77a 1f8d0-1f8d8 1fa54-1fa57 1fa8a-1fa8e 1fac8-1facd 1faea-1faef 1fbfa 2b73a-2b73f 2cea2-2cead "
    "323b0-33479",
)


def old_digests(*parts: object) -> set[str]:
    """What format 1 made of these values, under each Python that it ran on."""
    found = set()
    for known in range(len(_ADDED) + 1):
        unknown = " ".join(_ADDED[known:])
        found.add(digest(*(part if isinstance(part, str) else _spelt(part, unknown) for part in parts)))
    return found


def marked(digests: set[str], length: int = 16) -> list[str]:
    return [OLD_DIGEST + each[:length] for each in digests]


def _spelt(value: object, unknown: str) -> str:
    text = repr(value)
    if text.isascii() or not unknown:
        return text
    ranges = re.sub(r"\w+", lambda point: chr(int(point[0], 16)), unknown).replace(" ", "")
    return re.sub(f"[{ranges}]", lambda character: ascii(character[0])[1:-1], text)
