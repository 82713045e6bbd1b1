"""The yearly report's sheets and page, from counts that are given."""

from collections import Counter

from tests.world import at, july
from uth_reporting.catalog import load_catalog
from uth_reporting.oversight.audits import Audit, Stratum
from uth_reporting.oversight.intervals import Sample
from uth_reporting.statements.categories import FOR_NOTICES, Topic
from uth_reporting.statements.causes import Notice
from uth_reporting.statements.measures import Measures
from uth_reporting.transparency import page
from uth_reporting.transparency.facts import Complaints, Facts, Outcomes
from uth_reporting.transparency.forms import Owed
from uth_reporting.transparency.tally import Complaint, Tally
from uth_reporting.transparency.writing import filled_sheets


def tally(causes=None, **facts):
    return Tally(Measures(load_catalog(None), causes), Facts(**facts), by_system=Counter({("rules", "SPAM"): 20}))


def audit(**counts):
    """Of each source, so many posts deserve the label and so many do not."""
    samples = {
        Stratum(None if source == "none" else source): Sample(yes + no, yes + no, yes, no)
        for source, (yes, no) in counts.items()
    }
    return Audit("", "SPAM", july(1), samples)


def test_the_accuracy_is_of_the_same_measures_as_the_count_beside_it():
    found = audit(automated=(10, 0), unknown=(5, 5), none=(5, 75))
    rows = filled_sheets(tally(unknown_source="automated"), [found], july(1))[8].rows
    assert [row[6] for row in rows[:5]] == [20, 0, 0.9, 0.75, 0.75]


def as_html(counted, *audits):
    return page.as_html(filled_sheets(counted, audits, july(1)), counted)


def test_the_accuracy_on_a_rare_label_does_not_read_as_perfect():
    assert "<td>99.9985%</td>" in as_html(tally(), audit(automated=(5, 15), none=(0, 999_980)))


def test_that_no_event_names_a_notice_is_not_taken_for_no_action():
    notices = {"n": Notice(at(1), Topic(FOR_NOTICES), 1, is_trusted=False, is_automated=False)}
    unsaid, said = tally(notices), tally(notices, none_received=("actions_on_notices",))
    owed, given = (filled_sheets(one, [], july(1))[4].rows[0] for one in (unsaid, said))
    assert (owed[5], type(owed[11]), given[11]) == (1, Owed, 0)
    assert "followed a notice is not known" in as_html(unsaid) and "followed a notice" not in as_html(said)


def test_the_page_says_what_the_median_of_complaints_leaves_out():
    counted = tally(complaints=Complaints(on_notices=Outcomes(3, 3, 0, 0, 99)))
    counted.complaints, counted.has_appeals = [Complaint("ACCOUNT", "upheld", 1)], True
    assert "is without those about not acting on a notice" in as_html(counted)
