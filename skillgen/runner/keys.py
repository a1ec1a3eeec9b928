"""Keeping the keys of an agent's environment out of its log, its report and its work."""

import os
import re
from collections.abc import Mapping

from skillgen.engine.secrets import masked

MASK = "[masked]"
_SECRET_NAME = re.compile(r"KEY|TOKEN|SECRET|PASSW|CREDENTIAL|AUTH(?!OR|_SOCK)", re.IGNORECASE)
_SHORTEST_SECRET = 8
# Work is sent back for holding one of these, so a path, a public key or a password like "postgres" must not count.
_KEY_NAME = re.compile(r"(?!.*PUB).*(?:KEY|TOKEN|SECRET|PASSWORD)", re.IGNORECASE)
_KEY = re.compile(r"[^\s/~.]\S{15,}")


class Scrubber:
    """Masks the values of the environment's secrets, and whatever else has the form of one."""

    def __init__(self, variables: Mapping[str, str]) -> None:
        secrets = [value for name, value in variables.items() if _SECRET_NAME.search(name)]
        self._secrets = sorted((each for each in secrets if len(each) >= _SHORTEST_SECRET), key=len, reverse=True)

    def __call__(self, text: str) -> str:
        for secret in self._secrets:
            text = text.replace(secret, MASK)
        return masked(text)


def keys_in(variables: Mapping[str, str]) -> dict[str, bytes]:
    """Those of the variables that surely hold a key."""
    named = {name: value for name, value in variables.items() if _KEY_NAME.fullmatch(name)}
    return {name: os.fsencode(value) for name, value in named.items() if _KEY.fullmatch(value)}
