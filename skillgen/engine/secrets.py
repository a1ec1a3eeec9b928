"""Keeping secrets out of commits: files that are named like one, and tokens in an agent's words."""

import posixpath
import re
from collections.abc import Mapping

_FILE = (
    r"\.env(?:\..+)?|.+\.env|\.envrc|\.netrc|_netrc|\.npmrc|\.pypirc|\.pgpass|\.htpasswd|\.git-credentials|\.dev\.vars"
    r"|id_(?:rsa|dsa|ecdsa|ed25519)(?:_[\w-]+)?|.+\.(?:pem|key|p8|p12|pfx|ppk|jks|keystore|kdbx|tfstate|tfvars)"
    r"|(?:credentials|secrets?|client_secret[\w.-]*|service[-_]account[\w-]*)(?:\.(?:json|ya?ml|toml|ini|txt))?"
)
_SAMPLE = r".*[.-](?:example|sample|template|dist|defaults?|schema)(?:\.\w+)?|.*\.d\.ts"

MASK = "[masked]"
_WHOLE = (
    r"-----BEGIN [A-Z ]{0,30}PRIVATE KEY-----(?s:.*?)(?:-----END [A-Z ]{0,30}PRIVATE KEY-----|\Z)",
    r"\b(?:gh[pousr]_|github_pat_|glpat-|npm_|pypi-|hf_|xox[a-z]-|sk-|[srp]k_(?:live|test)_|whsec_|AIza)[\w-]{16,}",
    r"\b(?:AKIA|ASIA)[A-Z0-9]{16}\b",
    r"(?<![\w-])eyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w-]*",
    # A long run of letters in both cases and digits is a key of some kind.
    r"(?<![\w+])(?=[\w+]{0,200}[a-z])(?=[\w+]{0,200}[A-Z])(?=(?:[A-Za-z_+]{0,200}\d){3})[\w+]{32,}+=*",
)
_SECRET_WORD = r"(?:password|passwd|secret|token|api[_-]?key|access[_-]?key|private[_-]?key)"
_AFTER_A_LABEL = (
    r"(://[^\s/:@]{0,200}:)(?!\d{1,5}/)\S{1,400}(?=@)",  # Digits and a slash are a port and a path.
    r"(://)[\w-]{20,200}(?=@)",  # A token in place of a user's name.
    r"((?<!\S)(?:-u|--user) [^\s:]{1,100}:)(?![$\d]|\w{1,20}\.\w)\S{4,}",
    rf"(?i)(--{_SECRET_WORD} )(?=[a-z_-]{{0,200}}\d)\S{{6,}}",
    r"(?i)(\b(?:bearer|basic) )(?=[a-z]{0,200}[\d_=+.-]\w)[\w.+/=-]{12,}",
    rf"(?i)({_SECRET_WORD}\w{{0,30}}[\"']? ?[=:] ?[\"'])[^\"'\s][^\"'\n]{{3,200}}",
    rf"(?i)({_SECRET_WORD}\w{{0,30}}=)(?![$=\[])[^\s\"'`&]{{4,}}",
    rf"(?i)({_SECRET_WORD}\w{{0,30}}(?:: | = | is ))(?=[a-z_+/-]{{0,200}}\d)[\w+/=!@#$%-]{{6,}}",
)
# Work is sent back for holding one of these, so a path, a public key or a password like "postgres" must not count.
_KEY_NAME = r"(?i)(?!.*PUB).*(?:KEY|TOKEN|SECRET|PASSWORD)"
_KEY = r"[^\s/~.]\S{15,}"


def keys_in(variables: Mapping[str, str]) -> dict[str, bytes]:
    """Those of an environment's variables that surely hold a key."""
    named = {name: value for name, value in variables.items() if re.fullmatch(_KEY_NAME, name)}
    return {name: value.encode(errors="surrogateescape") for name, value in named.items() if re.fullmatch(_KEY, value)}


def is_secret_file(path: str) -> bool:
    name = posixpath.basename(path).casefold()
    return bool(re.fullmatch(_FILE, name)) and not re.fullmatch(_SAMPLE, name)


def masked(text: str) -> str:
    """Text without the tokens, keys and passwords that can be told by their form."""
    for pattern in _WHOLE:
        text = re.sub(pattern, MASK, text)
    for pattern in _AFTER_A_LABEL:
        text = re.sub(pattern, rf"\1{MASK}", text)
    return text
