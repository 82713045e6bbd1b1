from pathlib import Path

import pytest

from uth_idl.errors import Refused
from uth_idl.ids import parse_id
from uth_idl.sections import Section
from uth_idl.settings import load_settings
from uth_reporting.catalog import load_catalog


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[report]\nmin_post = 1", "unknown setting 'min_post' (did you mean 'min_posts'?)"),
        ("[reports]", "unknown setting 'reports'"),
        ('[report]\nmin_posts = "1"', "report.min_posts: must be a whole number, without quotes"),
        ("[posts]\nobservation_days = 0", "observation_days must be from 1 to 365"),
        ('[report]\nsections = "peers"', "must be a list"),
        ('[report]\nsections = ["peer"]', "unknown section 'peer'"),
        ('[report]\npost_url = "javascript:{id}"', "post_url must be empty, or a web address"),
        ('[[atproto.sources]]\nsource = "manual"', "a rule needs a labeler, a label, a created_by, a tool or a"),
        ('[inputs.quiet_days]\nposts = ["2026-08-03..05"]', "posts: '2026-08-03..05' is not a day; write it as"),
        ('[inputs.missing_days]\nposts = ["2026-08-05 to 2026-08-03"]', "2026-08-05, is after the last"),
        ('[inputs.missing_days]\nlabel_event = ["2026-08-05"]', "did you mean 'label_events'?"),
        ('[inputs.quiet_days]\nposts = [2026-08-05, "Sunday", "2026-12-05 to 2962-12-06"]', "is the year right?"),
        ('[inputs.quiet_days]\nposts = "2026-08-05"', 'must be a list of days, like ["2026-'),
        ('[inputs.missing_days]\nposts = ["Sunday"]', "'sunday' is not a day"),
        ("report = 1", "must be a table"),
        ("[report", "is not valid TOML"),
    ],
)
def test_a_wrong_setting_is_named(tmp_path, text, cause):
    (tmp_path / "uth.toml").write_text(text)
    with pytest.raises(Refused) as refusal:
        load_settings(tmp_path / "uth.toml")
    assert cause in str(refusal.value)


def test_a_file_from_notepad_is_read_and_its_paths_are_relative_to_it(tmp_path):
    (tmp_path / "uth.toml").write_bytes(
        b'\xef\xbb\xbf[report]\r\ncatalog = "c.toml"\r\n[inputs]\r\nposts = "s3a://b/p"\r\n'
    )
    settings = load_settings(tmp_path / "uth.toml")
    assert (settings.report.catalog, settings.inputs.posts) == (str(tmp_path / "c.toml"), "s3a://b/p")


@pytest.mark.parametrize("name", ["local", "cluster", "bluesky"])
def test_the_example_settings_load_and_turn_every_section_on(name):
    settings = load_settings(Path(__file__).parents[2] / "conf" / f"{name}.toml")
    without_input = {"takedowns"} if name == "bluesky" else set()
    assert set(settings.report.sections) == set(Section) - without_input
    assert name == "bluesky" or load_catalog(settings.report.catalog).posts.entries["SPAM"].how_to_appeal


def test_the_id_of_a_name_never_changes():
    assert parse_id("did:plc:abc") == 0xB0B204C271D77143 >> 1
    assert parse_id("@Name") == parse_id("@name") != parse_id("did:plc:ABC")


@pytest.mark.parametrize("text", ["1.5E+18", "9223372036854775808", "-1", "name", "", "١٢"])
def test_what_is_no_id_is_refused(text):
    with pytest.raises(Refused, match="is not an id"):
        parse_id(text)


def test_a_dataset_is_a_path_or_a_table_whose_path_is_relative_to_the_file(tmp_path):
    (tmp_path / "uth.toml").write_text('[inputs]\nusers = "u"\n[inputs.posts]\npath = "p"\nwhere = "x"')
    inputs = load_settings(tmp_path / "uth.toml").inputs
    assert (inputs.users, inputs.posts.path) == (str(tmp_path / "u"), str(tmp_path / "p"))


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('path = "a"\ntable = "b"', "inputs.posts: give only one of path, table and query"),
        ("colums = {}", "did you mean 'columns'"),
        ("options = { header = true }", "there is no format"),
        ('values = { source = { bot = "robot" } }', "source cannot be 'robot'"),
        ('values = { source = { bot = "llm", BOT = "manual" } }', "two meanings"),
    ],
)
def test_a_slip_in_a_mapping_is_named(tmp_path, line, message):
    (tmp_path / "uth.toml").write_text(f"[inputs.posts]\n{line}")
    with pytest.raises(Refused, match=message):
        load_settings(tmp_path / "uth.toml")
