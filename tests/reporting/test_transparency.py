"""The yearly report's sheets and page, from counts that are given."""

from collections import Counter

from tests.world import july
from uth_reporting.catalog import load_catalog
from uth_reporting.oversight.audits import Audit, Stratum
from uth_reporting.oversight.intervals import Sample
from uth_reporting.statements.measures import Measures
from uth_reporting.transparency import page
from uth_reporting.transparency.facts import Facts
from uth_reporting.transparency.tally import Tally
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
    assert "<td>99.9980%</td>" in as_html(tally(), audit(automated=(10, 10), none=(0, 999_980)))
