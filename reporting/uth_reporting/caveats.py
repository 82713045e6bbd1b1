"""Each caveat in words for the person."""

from uth_idl.caveats import Caveat
from uth_reporting.language import N_

WHY_NOTHING_IS_KNOWN = N_("Some of our records stopped arriving, so labels may have been added or lifted since.")

WHAT_AN_ALL_CLEAR_RESTS_ON = N_("This goes by the records that have reached us. If one was lost, we may not know.")
"""No habit shows every loss, so it is said whatever the caveats."""

IN_WORDS = {
    Caveat.LOST_POSTS: N_(
        "Some records of this month have since been deleted or corrected, so a count may be a little off. "
        "A post that was deleted may still be counted, and one whose time was corrected may be counted twice."
    ),
    Caveat.LOST_ACCOUNT_EVENTS: N_(
        "Some of our records of labels on accounts are gone, so such a label may be missing here, or may have ended."
    ),
    Caveat.TAKEDOWNS: N_("This does not cover what is withheld on legal grounds."),
    Caveat.UNPLACED: N_("Some labels are on posts whose author we do not know, and one of those may be yours."),
    Caveat.UNREAD: N_("Some of the site's records could not be used, and one of those may be about you."),
    Caveat.OLD_RECORDS: N_("Our older records may lack labels on old or unlisted posts, and takedowns."),
    Caveat.BEHIND: N_("Some older records have since been added or corrected, and are not taken into account here."),
    Caveat.AHEAD: N_("Some of the site's records are dated in the future, and are not taken into account yet."),
    Caveat.OUTAGE: N_("Our records of some days seem to be missing, so a label may have been added or lifted unseen."),
    Caveat.HIDDEN_LABELS: N_("The site may use labels that it does not disclose here. It says this to everyone."),
    Caveat.OTHER_LABELERS: N_("This says nothing of what other labelers or moderators have done."),
}
