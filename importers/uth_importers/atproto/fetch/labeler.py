"""What a labeler's servers give: its definitions and labels to anyone, and Ozone's events to its moderators."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from uth_idl.errors import Refused
from uth_importers.atproto.fetch.label_stream import LabelStream
from uth_importers.atproto.fetch.session import Session, SignInRefused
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
        self._pds, self._proxy = Server(web, account.pds), {"atproto-proxy": f"{labeler}#atproto_labeler"}
        try:
            self._session = Session(self._pds, account.did, moderator.app_password)
        except SignInRefused as error:
            raise Refused(
                f"{error}. {PASSWORD_VARIABLE} must be one of the labeler's account, or of the account in "
                f"{MODERATOR_VARIABLE} if that is set"
            ) from error

    def _page(self, at: Object) -> Object:
        def query(headers: dict[str, str]) -> Object:
            return self._pds.query("tools.ozone.moderation.queryEvents", _EVENTS | at, headers | self._proxy)

        try:
            return self._session.call(query)
        except Declined as error:
            raise Refused(f"{error}; is the account a member of this labeler's Ozone?") from error

    def events(self, cursor: str | None) -> Iterator[Page]:
        """Oldest first, and only of the kinds that can change a label or an appeal."""
        return pages(self._page, "events", cursor)
