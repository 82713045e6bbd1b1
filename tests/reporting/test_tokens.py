import functools
import json
import threading
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest
from cryptography.hazmat.primitives.asymmetric import ec
from jwt.algorithms import ECAlgorithm

from tests.processes import SECRET
from tests.site import token
from uth_idl.errors import Refused, UthError
from uth_idl.settings import ServeSettings
from uth_reporting.web.tokens import BadToken, Caller, Verifier

KEY, OTHER_KEY = (ec.generate_private_key(ec.SECP256R1()) for _ in range(2))


@pytest.fixture
def server(tmp_path):
    keys = [ECAlgorithm.to_jwk(KEY.public_key(), as_dict=True) | {"kid": "one"}]
    (tmp_path / "jwks.json").write_text(json.dumps({"keys": keys}))
    with HTTPServer(("127.0.0.1", 0), functools.partial(SimpleHTTPRequestHandler, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.mark.parametrize("is_file", [True, False])
def test_a_jwks_verifies_its_own_keys_only(server, tmp_path, is_file):
    verifier = Verifier(ServeSettings(jwks_url=f"{tmp_path if is_file else server}/jwks.json"), None)
    assert verifier.caller(token(7, KEY, "ES256", {"kid": "one"}, scp=["uth:operator"])) == Caller(
        "7", is_operator=True
    )
    for key, algorithm, kid in [
        (OTHER_KEY, "ES256", "one"),
        (KEY, "ES256", "two"),
        (SECRET, "HS256", "one"),
        (None, "none", "one"),
    ]:
        with pytest.raises(BadToken):
            verifier.caller(token(7, key, algorithm, {"kid": kid}))


def test_a_jwks_that_cannot_be_had_is_not_the_callers_fault(server, tmp_path):
    with pytest.raises(UthError, match="cannot be fetched"):
        Verifier(ServeSettings(jwks_url=f"{server}/absent"), None).caller(token(7, KEY, "ES256", {"kid": "one"}))
    with pytest.raises(Refused, match="is not a usable JWKS"):
        Verifier(ServeSettings(jwks_url=str(tmp_path / "absent")), None)


def test_issuer_and_audience_are_checked_when_set():
    strict = Verifier(ServeSettings(issuer="us", audience="uth"), SECRET)
    assert strict.caller(token(7, iss="us", aud="uth")) == Verifier(ServeSettings(), SECRET).caller(token(7, aud="any"))
    for claims in ({"iss": "us"}, {"aud": "uth"}, {"iss": "u", "aud": "uth"}, {"iss": "us", "aud": "other"}):
        with pytest.raises(BadToken):
            strict.caller(token(7, **claims))
