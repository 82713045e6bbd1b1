from tests.command import attempt, uth
from tests.stored import SCHEMA


def test_the_demo_prints_a_report_with_all_four_sources_and_every_section(spark, tmp_path):
    report = uth("demo", out=tmp_path).json
    SCHEMA.validate(report)
    assert {row["source"] for row in report["postLabels"]} == {"automated", "manual", "llm", "unknown"}
    assert all({"postIds", "postsRemoved", "peers", "howToAppeal"} <= row.keys() for row in report["postLabels"])
    assert (report["postLabels"][0]["label"], report["lateLabels"][0]["source"]) == ("LegalRequest(DE, FR)", "manual")
    assert report["accountLabels"][0]["sources"] == [{"source": "automated", "days": "7"}]


def test_the_demo_leaves_a_folder_with_other_files_alone(tmp_path):
    (tmp_path / "mine").touch()
    assert "is not empty" in attempt("demo", out=tmp_path).refusal()
