"""The posts that an audit is about, and a random sample of them."""

import math
from collections.abc import Mapping

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from uth_idl.days import Days
from uth_idl.sources import UNKNOWN
from uth_jobs.columns.hashes import hash_of
from uth_jobs.columns.schemas import column_or_null
from uth_jobs.columns.times import ms_within
from uth_reporting.oversight.audits import AUTOMATION, Stratum

_LOTS = 2**53


def population(post_versions: DataFrame, decisions: DataFrame, days: Days, label: str) -> DataFrame:
    """The days' eligible posts, and all of the days that ever had the label, with the `source` and `detector` of that.

    Of several decisions, a rule's or a model's counts, and then the first. A post that is not known is of the day on
    which it was decided.
    """
    is_of_days = ms_within(F.coalesce("postCreatedMs", "startedMs"), days)
    own = decisions.where(F.isnotnull("postId") & F.isnull("isTakedown") & (F.col("label") == label) & is_of_days)
    source = F.coalesce("source", F.lit(UNKNOWN))
    rank = F.struct((~source.isin(*AUTOMATION)).alias("isLater"), "startedMs", source.alias("source"), "detector")
    labelled = own.select("userId", "postId", "postIdText", "postKind", rank.alias("decided"))
    posts = post_versions.where(F.col("isEligible") & ms_within(F.col("createdMs"), days))
    every = posts.select("userId", F.col("logicalId").alias("postId"), "postIdText", column_or_null(posts, "postKind"))
    found = labelled.unionByName(every, allowMissingColumns=True).groupBy("postId")
    return found.agg(*(F.min(name).alias(name) for name in labelled.columns if name != "postId")).select(
        "userId",
        F.coalesce("postIdText", F.col("postId").cast("string")).alias("postIdText"),
        F.isnotnull("postKind").alias("isOtherKind"),
        "decided.source",
        "decided.detector",
    )


def candidates(posts: DataFrame, shares: DataFrame, seed: int) -> DataFrame:
    """Each post draws a `lot`, and stays if that is among the lowest `share` of its `source` and `detector`."""
    lots = posts.withColumn("lot", F.pmod(hash_of(F.concat(F.lit(f"{seed} "), "postIdText")), F.lit(_LOTS)))
    limits = F.broadcast(shares.toDF("ownSource", "ownDetector", "share"))
    is_own = F.col("source").eqNullSafe(F.col("ownSource")) & F.col("detector").eqNullSafe(F.col("ownDetector"))
    return lots.join(limits, is_own, "inner").where(F.col("lot") < F.col("share") * _LOTS).select(*lots.columns)


def shares_to_keep(posts: Mapping[Stratum, int], wanted: Mapping[Stratum, int]) -> dict[Stratum, float]:
    """With a margin of six standard deviations, so that enough are left."""
    return {one: min(1.0, (count + 6 * math.sqrt(count) + 20) / posts[one]) for one, count in wanted.items()}
