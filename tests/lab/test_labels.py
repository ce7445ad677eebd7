import contextlib
import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from digitgate.errors import DigitgateError
from digitgate_lab.labels import parse_labels, read_labels


def read(tmp_path, content):
    (tmp_path / "labels.csv").write_bytes(content)
    return [(label.file, label.subject, label.visit) for label in read_labels(tmp_path / "labels.csv")]


@pytest.mark.parametrize(
    "text",
    [
        "file,subject,visit\na/1.png,Zoë,1\na/2.png,Zoë,2\n",
        "\ufefffile,subject,visit\r\na\\1.png,Zoë,1\r\n.\\a\\2.png,Zoë,2",
        "sep=;\rFile;Subject;Visit;\ra/1.png;Zoë;1;\r;;;\ra/2.png;Zoë;2;\r",
        'Scans, March\n\nvisit\tfile\tsubject\tnote\n1\t"a/1.png"\tZoë\xa0\tring\n2\ta/2.png\t Zoe\u0308\n',
        "file, subject, visit\na/1.png, Zoë, 01\nfile, subject, visit\na/2.png, Zoë, 2.0\n",
        "file;subject;visit\na/1.png;Zoë;1,00E+00\na/2.png;Zoë;\uff12\n",
    ],
)
def test_labels_read_alike_however_they_were_saved(tmp_path, text):
    assert read(tmp_path, text.encode()) == [("a/1.png", "Zoë", "1"), ("a/2.png", "Zoë", "2")]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "no header"),
        (b"a/1.png,a,1\n", "no header"),
        (b"file,subject,visit\na/1.png,,1\n", "line 2 has no subject"),
        (b"file,subject,visit\n\na/1.png,a\n", "line 3 has no visit"),
        (b"file,subject,visit\na/1.png,Doe, J,1\n", "line 2 has more cells"),
        (b"file,subject,session\na/1.png,a,1\n", "no column 'visit', but has 'session'"),
        (b"file,subject,subject\n", "'subject' twice"),
        ("file,subject\na/1.png,Zoë\n".encode("cp1252"), "CSV UTF-8"),
        ("file,subject\n".encode("utf-16"), "CSV UTF-8"),
    ],
)
def test_ambiguous_labels_are_refused_with_the_cause(tmp_path, content, cause):
    with pytest.raises(DigitgateError, match=cause):
        read(tmp_path, content)


@given(st.lists(st.tuples(*[st.text('ab,;"é', min_size=1)] * 3)), st.sampled_from(",;\t"))
def test_whatever_a_spreadsheet_writes_is_read_back(rows, delimiter):
    csv.writer(saved := io.StringIO(), delimiter=delimiter).writerows([("file", "subject", "visit"), *rows])
    assert [(label.file, label.subject, label.visit) for label in parse_labels(saved.getvalue())] == rows


@given(st.text())
def test_any_text_gives_whole_labels_or_a_refusal(text):
    with contextlib.suppress(ValueError, csv.Error):
        assert all(label.subject and label.visit for label in parse_labels("file,subject,visit\n" + text))
