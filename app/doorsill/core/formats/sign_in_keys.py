"""The keys of an entry's "oauth", in Doorsill's spelling and in those of other hosts."""

import re
from urllib.parse import urlencode

from doorsill.core.errors import ConfigError
from doorsill.core.formats.config_text import quoted, scalar_text
from doorsill.core.language import tr

GRANTS = ("client_credentials", "jwt_bearer", "enterprise")
# An issuer's address may hold a tenant's id, which looks like a key and is none.
PUBLIC_ADDRESSES = (
    *("issuer", "identityProvider", "redirectUri", "resource"),
    *("authorizationUrl", "tokenUrl"),
)

_KEYS = (
    *PUBLIC_ADDRESSES,
    *("clientId", "clientSecret", "scope", "callbackPort", "parameters", "assumePkce", "dpop"),
    *("grant", "privateKey", "privateKeyFile", "algorithm", "kid", "jwt", "jwtFile"),
    *("identityClientId", "identityClientSecret", "idToken", "idTokenFile"),
)
_SPELLINGS = {key.lower(): key for key in _KEYS} | {
    "scopes": "scope",
    "redirectport": "callbackPort",
    "redirecturl": "redirectUri",
    "callbackurl": "redirectUri",
    "authorizationparams": "parameters",
    "authorizationserverissuer": "issuer",
    "granttype": "grant",
}


def sign_in_key(spelling: object) -> str | None:
    return _SPELLINGS.get(re.sub(r"[-_]", "", str(spelling)).lower())


def parse_sign_in(given: object) -> dict[str, str]:
    """Each value as text. Unknown keys and empty values are ignored."""
    if isinstance(given, bool):
        return {}
    if not isinstance(given, dict):
        raise ConfigError(tr('"oauth" must be an object, such as {"clientId": "..."}.'))
    keys = {
        key: _as_text(key, value)
        for spelling, value in given.items()
        if value and (key := sign_in_key(spelling))
    }
    if grant := keys.pop("grant", "").strip().lower().replace("-", "_").rpartition(":")[2]:
        if grant not in (*GRANTS, "authorization_code"):
            raise ConfigError(
                tr(
                    'The grant {grant} is unknown. Use "client_credentials", "jwt_bearer" or '
                    '"enterprise", or leave "grant" out to sign in through the browser.',
                    grant=quoted(grant),
                )
            )
        keys |= {"grant": grant} if grant in GRANTS else {}
    return keys


def _as_text(key: str, value: object) -> str:
    if key == "parameters" and isinstance(value, dict):
        # The characters of ${NAME:-default} stay, so that it is still filled in at launch.
        return urlencode({name: _word(key, each) for name, each in value.items()}, safe="${}:/")
    if key == "scope" and isinstance(value, list):
        return " ".join(filter(None, (_word(key, each) for each in value)))
    return _word(key, value)


def _word(key: str, value: object) -> str:
    return "" if value is None else scalar_text(value, key)
