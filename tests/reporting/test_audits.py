"""The intervals of an audit, its sheet, and what the operator's page says of it."""

import codecs
from datetime import date

import pytest

from tests.simulations import MODEL, OTHER_RULE, POPULATIONS, RULE, UNLABELLED, coverage
from tests.world import july
from uth_idl.errors import Refused
from uth_reporting.oversight import sheets
from uth_reporting.oversight.audits import Audit, Stratum, allocate, newest_of, strata_of
from uth_reporting.oversight.intervals import Sample, share_of_yes

IDS = ["2072000000000000123", "2073000000000000456", "=1+1"]
SHEET = sheets.as_sheet("12e45678", "SPAM", IDS, None)


@pytest.mark.parametrize("name", POPULATIONS)
def test_the_intervals_hold_the_truth(name):
    assert min(coverage(name, draws=1_000).values()) >= 0.93


def test_they_hold_it_when_the_doubts_all_lean_one_way():
    assert min(coverage("common label", draws=200, unsure=0.3).values()) >= 0.93


def test_one_large_stratum_gets_the_interval_of_clopper_and_pearson_and_a_census_gets_none():
    assert share_of_yes([Sample(10**8, 20, 5, 15)]) == pytest.approx((0.25, 0.0866, 0.4910), abs=1e-4)
    assert share_of_yes([Sample(20, 20, 5, 15)]) == (0.25, 0.25, 0.25)
    assert share_of_yes([Sample(20, 20, 5, 5)]) == (0.5, 0.25, 0.75)
    assert share_of_yes([Sample(20, 20, 0, 0)]) == (None, 0, 1)


def test_each_stratum_is_weighted_back_to_all_posts():
    audit = Audit("", "SPAM", july(1), {RULE: Sample(100, 10, 9, 1), UNLABELLED: Sample(900, 10, 1, 9)})
    assert (audit.recall.estimate, audit.accuracy.estimate) == (0.5, 0.9)


def test_half_of_a_sample_is_unlabelled_and_a_small_stratum_is_taken_whole():
    assert allocate({RULE: 90_000, MODEL: 10_000, UNLABELLED: 10**6}, 80) == {RULE: 30, MODEL: 10, UNLABELLED: 40}
    assert allocate({RULE: 3, UNLABELLED: 30}, 80) == {RULE: 3, UNLABELLED: 30}
    assert strata_of({RULE: 9, OTHER_RULE: 8}, 20) == {RULE: RULE, OTHER_RULE: Stratum("automated")}


def test_of_audits_that_overlap_the_last_scored_counts():
    old, new, later, unscored = (
        Audit("", "SPAM", days, {}, scored_ms=ms)
        for days, ms in ((july(1, 9), 1), (july(5, 12), 2), (july(13, 20), 1), (july(1, 20), None))
    )
    assert newest_of([later, old, unscored, new], july(1, 31)) == [new, later]
    assert newest_of([later, new], july(14)) == [later] and later.days.first == date(2026, 7, 13)


def filled(*verdicts):
    header, *lines = SHEET.splitlines()
    return [header, *(line + verdict for line, verdict in zip(lines, verdicts, strict=True))]


def read(tmp_path, lines, encoding="utf-8"):
    (file := tmp_path / "sheet.csv").write_bytes("\r\n".join(lines).encode(encoding))
    return sheets.read_sheet(file)


def test_a_sheet_runs_no_formula():
    assert ",'=1+1," in SHEET


@pytest.mark.parametrize("separator", ",;\t")
def test_a_sheet_scores_the_same_after_a_spreadsheet(tmp_path, separator):
    header, *lines = (line.replace(",", separator) for line in filled("Yes ", "NO", ""))
    mangled = [line.replace(IDS[0], "2.072E+18") + f"{separator}größer" for line in reversed(lines)]
    sheet = read(
        tmp_path, ["Audit of July", "", header.title() + f"{separator}note", *mangled, separator * 4], "cp1252"
    )
    assert (sheet.audit, sheet.verdicts) == ("12e45678", {1: "yes", 2: "no"})
    sheets.require_rows_whole(sheet, dict(enumerate(IDS, 1)))


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        (filled("yes", "maybe", ""), "line 3: the verdict is 'maybe'"),
        ([*filled("yes", "", ""), filled("no", "", "")[1]], "has another verdict above"),
        ([*filled("yes", "", ""), ",1,SPAM,yes"], "no item"),
        ([*filled("", "", ""), "audit-00000000-00001,1,SPAM,yes"], "items of 2 audits"),
        (["item,verdict,verdict"], "a sheet of their own"),
        ([codecs.BOM_UTF16.decode("latin-1") + "\0".join("item,verdict")], "CSV in UTF-8"),
    ],
)
def test_a_sheet_that_is_unclear_is_refused_by_its_cause(tmp_path, lines, cause):
    with pytest.raises(Refused, match=cause):
        read(tmp_path, lines, "latin-1")


def test_a_sheet_with_one_column_sorted_is_refused(tmp_path):
    sheet = read(tmp_path, filled("yes", "no", ""))
    with pytest.raises(Refused, match="only some columns sorted"):
        sheets.require_rows_whole(sheet, {1: IDS[1], 2: IDS[0]})


def test_two_judges_give_their_agreement_and_where_they_differ_it_is_unsure():
    one, other = (
        sheets.Sheet("", "", dict(enumerate(words.split())), {}) for words in ("yes yes no no no", "yes no no no")
    )
    assert sheets.agreement(one, other) == (4, 0.75, 0.5)
    assert list(sheets.combined([one, other]).values()) == ["yes", "unsure", "no", "no", "no"]
