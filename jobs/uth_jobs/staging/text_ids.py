"""The check that no two people share a stored id."""

from pyspark.sql import DataFrame

from uth_idl.errors import Refused
from uth_jobs.transforms.id_texts import clashes


def require_distinct_users(user_texts: DataFrame) -> None:
    """Of rows with `userId` and `text`."""
    if found := clashes(user_texts).take(1):
        raise Refused(
            f"two users' texts give the one stored id {found[0].userId}, so each would see the other's labels; "
            "map one of them to another text under [inputs]. Nothing was written"
        )
