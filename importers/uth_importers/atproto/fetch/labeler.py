"""What a labeler's servers give: its definitions and labels to anyone, and Ozone's events to its moderators."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from uth_idl.errors import Refused
from uth_importers import fields
from uth_importers.atproto.fetch.label_stream import LabelStream
from uth_importers.atproto.fetch.xrpc import Declined, Page, Server, pages
from uth_importers.fields import Object
from uth_net.atproto_identity import Identities, parse_name
from uth_net.public_web import PublicWeb

MODERATOR_VARIABLE, PASSWORD_VARIABLE = "UTH_ATPROTO_MODERATOR", "UTH_ATPROTO_PASSWORD"

_EVENT_KINDS = ("Label", "Takedown", "ReverseTakedown", "Acknowledge", "Escalate", "Report", "ResolveAppeal")
_EVENTS = {
    "types": [f"tools.ozone.moderation.defs#modEvent{kind}" for kind in _EVENT_KINDS],
    "sortDirection": "asc",
    "limit": 100,
}


@dataclass(frozen=True)
class Moderator:
    name: str
    """A handle or a DID."""
    app_password: str = field(repr=False)


class Labeler:
    def __init__(self, name: str, identities: Identities, web: PublicWeb) -> None:
        identity = identities.find(name)
        if not identity.labeler:
            raise Refused(f"{name} is an account, but not a labeler")
        self.did, self._pds, self._server = identity.did, Server(web, identity.pds), Server(web, identity.labeler)
        self.handle = identity.claimed_handle
        self.stream = LabelStream(web, identity.labeler)

    def service_record(self) -> Object | None:
        record = {"repo": self.did, "collection": "app.bsky.labeler.service", "rkey": "self"}
        try:
            return self._pds.query("com.atproto.repo.getRecord", record)
        except Declined:
            return None

    def queried_labels(self, cursor: str | None) -> Iterator[Page]:
        """For a server that offers no stream."""
        wanted = {"uriPatterns": "*", "sources": self.did, "limit": 250}
        return pages(lambda at: self._server.query("com.atproto.label.queryLabels", wanted | at), "labels", cursor)


class Ozone:
    """The password goes only to the moderator's own server, which passes each call on to the labeler."""

    def __init__(self, labeler: str, moderator: Moderator, identities: Identities, web: PublicWeb) -> None:
        try:
            account = identities.find(parse_name(moderator.name))
        except Refused as error:
            raise Refused(f"{MODERATOR_VARIABLE}: {error}") from error
        self._pds, self._labeler = Server(web, account.pds), labeler
        self._credentials = {"identifier": account.did, "password": moderator.app_password}
        self._headers = self._sign_in()

    def _sign_in(self) -> dict[str, str]:
        try:
            session = self._pds.procedure("com.atproto.server.createSession", self._credentials)
        except Declined as error:
            raise Refused(
                f"the app password was not accepted: {error}. {PASSWORD_VARIABLE} must be one of the labeler's "
                f"account, or of the account in {MODERATOR_VARIABLE} if that is set"
            ) from error
        token = fields.optional_text(session, "accessJwt")
        return {"Authorization": f"Bearer {token}", "atproto-proxy": f"{self._labeler}#atproto_labeler"}

    def _query_events(self, at: Object) -> Object:
        return self._pds.query("tools.ozone.moderation.queryEvents", _EVENTS | at, self._headers)

    def _page(self, at: Object) -> Object:
        try:
            return self._query_events(at)
        except Declined as error:
            if error.name != "ExpiredToken":
                raise Refused(f"{error}; is the account a member of this labeler's Ozone?") from error
        self._headers = self._sign_in()
        return self._query_events(at)

    def events(self, cursor: str | None) -> Iterator[Page]:
        """Oldest first, and only of the kinds that can change a label or an appeal."""
        return pages(self._page, "events", cursor)
