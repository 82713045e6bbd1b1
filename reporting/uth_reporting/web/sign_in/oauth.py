"""OAuth 2's authorization code flow with PKCE, as far as OpenID Connect and Mastodon share it."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

import requests
from requests_oauth2client import BearerToken, EndpointError, InvalidTokenResponse, OAuth2Client, ServerError

from uth_reporting.web.last_good import FETCH_SECONDS, Unavailable
from uth_reporting.web.sign_in.asking import http_session
from uth_reporting.web.sign_in.failures import log_failure, not_allowed, not_confirmed, provider_is_down


def code_in(answer: Mapping[str, str], way: str) -> str:
    """`answer` is the query with which the provider sent the browser back."""
    if answer.get("error") == "access_denied":
        raise not_allowed()
    if "code" not in answer:
        raise not_confirmed(way, f"the provider answered {answer.get('error')}: {answer.get('error_description')}")
    return answer["code"]


@contextmanager
def failures_explained(way: str) -> Iterator[None]:
    """Raises SignInFailed for whatever goes wrong in asking the provider."""
    try:
        yield
    except Unavailable as error:
        raise provider_is_down() from error
    except (requests.RequestException, InvalidTokenResponse, ServerError, ValueError) as error:
        log_failure(way, error)
        raise provider_is_down() from error
    except EndpointError as error:
        raise not_confirmed(way, f"the provider answered {error.error}: {error.description}") from error


@contextmanager
def oauth_client(
    token_endpoint: str, authentication: requests.auth.AuthBase, revocation_endpoint: str | None = None
) -> Iterator[OAuth2Client]:
    with http_session() as http:
        # `testing` only allows an endpoint without TLS, which a provider on the operator's own network may have.
        yield OAuth2Client(
            token_endpoint, authentication, revocation_endpoint=revocation_endpoint, session=http, testing=True
        )


def redeem(client: OAuth2Client, code: str, verifier: str, callback: str) -> BearerToken:
    return client.authorization_code(
        code, code_verifier=verifier, redirect_uri=callback, requests_kwargs={"timeout": FETCH_SECONDS}
    )
