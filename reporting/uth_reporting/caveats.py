"""Each caveat in words for the person."""

from uth_idl.caveats import Caveat

IN_WORDS = {
    Caveat.LOST_POSTS: (
        "Some records of this month have since been deleted or corrected, so a count may be a little off. "
        "A post that was deleted may still be counted, and one whose time was corrected may be counted twice."
    ),
    Caveat.LOST_ACCOUNT_EVENTS: (
        "Some of our records of labels on accounts are gone, so such a label may be missing here, or may have ended."
    ),
}
