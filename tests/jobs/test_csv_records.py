"""The CSV parser alone. It needs no engine."""

import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from uth_jobs.inputs.csv_records import LONG, OPEN, RAGGED, UNCLEAR, Parser


def parsed(text, quotes=None):
    parser = Parser(",", ("id", "text", "end"), frozenset(), quotes, (0, 2), most_bytes=1000)
    return list(parser(f"id,text,end\n{text}".split("\n")))


TEXTS = st.lists(st.text('a1 ,"\\\n', max_size=12), max_size=6)


def as_excel_writes(texts):
    file = io.StringIO()
    csv.writer(file).writerows([n, text, "x"] for n, text in enumerate(texts))
    return file.getvalue()


def as_spark_writes(texts):
    escaped = (text.replace("\\", "\\\\").replace('"', '\\"') for text in texts)
    return "".join(f'{n},"{text}",x\n' for n, text in enumerate(escaped))


@pytest.mark.parametrize(("write", "quotes"), [(as_excel_writes, "doubled"), (as_spark_writes, "backslash")])
@given(texts=TEXTS)
def test_any_text_is_read_with_the_setting_and_without_it_no_row_vanishes(write, quotes, texts):
    rows = [(str(n), "x", None) for n in range(len(texts))]
    assert parsed(write(texts), quotes) == rows
    guessed = parsed(write(texts))
    assert guessed == rows or UNCLEAR in [row[-1] for row in guessed]


def test_a_backslash_before_a_quote_does_not_swallow_the_rows_after_it():
    text = '1,"it says \\"wait,",x\n2,plain,x\n3,"one, two",x\n4,"C:\\",x\n5,plain,x'
    assert parsed(text) == [(str(n), "x", None) for n in range(1, 6)]


def test_rows_between_two_stray_quotes_need_the_setting():
    text = '1,"so,x\n2,plain,x\n3,it goes",x'
    assert parsed(text)[0][-1] == UNCLEAR
    assert [len(parsed(text, quotes)) for quotes in ("none", "doubled")] == [3, 1]


@pytest.mark.parametrize(
    ("line", "verdict"), [('1,a,"x', OPEN), ("1,a", RAGGED), ('1,"a",b,c', RAGGED), (f"1,{'é' * 501},x", LONG)]
)
def test_a_bad_line_is_one_bad_row_and_the_next_is_read(line, verdict):
    assert parsed(f"{line}\n2,a,x") == [(None, None, verdict), ("2", "x", None)]


def test_words_after_a_closing_quote_are_forgiven_within_a_line():
    assert parsed('1,"Hi" she said,x\n2, "a, b" ,x') == [("1", "x", None), ("2", "x", None)]
