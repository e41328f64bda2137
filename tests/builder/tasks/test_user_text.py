import csv
import os
import threading

import pytest

from gridplan import GridplanError
from gridplan_builder._files.tables import read_table
from gridplan_builder._files.text import open_text
from gridplan_builder._generate.recipe import load_recipe

COLUMNS = {"id": ["id", "task id"], "reply": ["reply", "answer"], "model": ["model"]}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "file"


def text_of(path, **limits):
    with open_text(path, **limits) as stream:
        return stream.read()


def table(path, text):
    path.write_bytes(text.encode())
    return list(read_table(path, COLUMNS, optional=["model"]))


@pytest.mark.parametrize("encoding", ["8", "16-le", "16-be", "32-le", "32-be"])
def test_every_unicode_encoding_reads_alike(path, encoding):
    path.write_bytes("\ufeffTromsø 東京\r\nsecond\rthird\n".encode(f"utf-{encoding}"))
    assert text_of(path) == "Tromsø 東京\nsecond\nthird\n"


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
@pytest.mark.parametrize("text", ["Tromsø 東京\nsecond\n", "S.G\n", "a,é"])
def test_utf_16_or_32_without_a_mark_is_refused_unless_it_is_named(path, text, encoding):
    path.write_bytes(text.encode(encoding))
    with pytest.raises(GridplanError, match="without a byte order mark"):
        text_of(path)
    assert text_of(path, encoding=encoding) == text


@pytest.mark.parametrize("start", ["", "Ã©â€™" * 999, '<?xml encoding="cp1252"?>', "\x1b[0m", "\0"])
def test_valid_utf_8_is_utf_8_however_it_looks(path, start):
    path.write_bytes(f"{start}é".encode())
    assert text_of(path) == f"{start}é"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32"])
@pytest.mark.parametrize("text", ["abcé and more", "ab東 and more"])
def test_a_large_file_may_be_in_any_unicode_encoding(path, monkeypatch, text, encoding):
    monkeypatch.setattr("gridplan_builder._files.text.MAX_DETECTED_BYTES", 8)
    path.write_bytes(text.encode(encoding))
    assert text_of(path) == text


def test_a_large_file_is_never_guessed_to_be_windows_1252(path, monkeypatch):
    monkeypatch.setattr("gridplan_builder._files.text.MAX_DETECTED_BYTES", 8)
    path.write_bytes("first\nsecond é\n".encode("cp1252"))
    with pytest.raises(GridplanError, match="line 2: the text is damaged or not in UTF-8"):
        text_of(path)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32"])
@pytest.mark.parametrize("text", ["S.G\n", "id,reply\n1,√2", "S#G\n…", "🚀 Mine\nS.G", "a,é"])
def test_short_files_are_not_misread(path, text, encoding):
    path.write_bytes(text.encode(encoding))
    assert text_of(path) == text


@pytest.mark.parametrize("text", ["Öland\nS#.##..\n.#....G", "# €5\nseed = 144\n", "S#G\n…"])
def test_nor_are_short_files_in_windows_1252(path, text):
    path.write_bytes(text.encode("cp1252"))
    assert text_of(path) == text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize("shift", range(4))
def test_a_character_may_lie_across_two_reads(path, encoding, shift):
    text = "a" * (2**20 - shift) + "😀東 and more"
    path.write_bytes(text.encode(encoding))
    assert text_of(path) == text


@pytest.mark.parametrize("end", ["", "\n"])
@pytest.mark.parametrize(("comment", "encoding"), [("これは、設定", "shift_jis"), ("für", "cp437")])
def test_a_recipes_comment_may_be_in_any_code_page(path, comment, encoding, end):
    path.write_bytes(f"# {comment}\nseed = 7{end}".encode(encoding))
    assert load_recipe(path)["seed"] == 7


def test_windows_1252_is_recognised_however_late_its_first_accent(path):
    path.write_bytes(("a" * 2**21 + "é €").encode("cp1252"))
    assert text_of(path).endswith("aé €")


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"PK\x03\x04 workbook", "save the sheet as CSV"),
        (b"\x1f\x8b\x08", "gzip"),
        (bytes(range(256)), "binary file"),
        ("é\nb\n".encode() + b"\x81", "line 3: the text is damaged"),
        (b"a" * 2**20 + b"a", "limit of 1 MiB"),
    ],
    ids=["xlsx", "gzip", "binary", "damaged", "large"],
)
def test_what_is_not_text_is_refused(path, content, words):
    path.write_bytes(content)
    with pytest.raises(GridplanError, match=words):
        text_of(path, max_bytes=2**20)


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="there are no named pipes")
def test_a_pipe_reads_like_a_file(path):
    os.mkfifo(path)
    threading.Thread(target=path.write_bytes, args=["é".encode("utf-16")]).start()
    assert text_of(path) == "é"


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ("id,reply\n7,a b", 2),
        ("My replies; May\n\n ANSWER ;notes;Task_ID\n;;\na b;x;7\n\n", 5),
        ("sep=:\nid:reply\n7:a b\n", 3),
        ("id\treply\t\r7\ta b\t\r", 2),
        ('id, reply\n7, "a b"\nid, reply\n', 2),
    ],
)
def test_tables_as_people_save_them(path, text, line):
    assert table(path, text) == [(line, {"id": "7", "reply": "a b"}, None)]


def test_cells_are_kept_byte_for_byte(path):
    reply = ' a\r\n\n"b",\r' + "c" * 300_000 + " "
    quoted = reply.replace('"', '""')
    first, second = table(path, f'id,reply\r\n1,"{quoted}"\r\n2, UD \r\n')
    assert (first.cells["reply"], first.error) == (reply, None)
    assert second == (6, {"id": "2", "reply": " UD "}, None)


def test_the_limit_of_csv_is_left_as_it_was(path):
    usual = csv.field_size_limit()
    path.write_text(f"id,reply\n1,{'a' * (usual + 1)}\n2,b\n")
    limits = [csv.field_size_limit() for _ in read_table(path, COLUMNS, optional=["model"])]
    assert limits == [usual, usual] and csv.field_size_limit() == usual


def test_rows_that_cannot_be_trusted_are_marked(path):
    surplus, stray, unclosed = table(path, 'id,reply\n1,a,b\n2,"a\n3,"b"\n4,"c\n')
    assert "3 cells" in surplus.error
    assert [(each.line, "not closed" in each.error) for each in (stray, unclosed)] == [
        (3, True),
        (5, True),
    ]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Title\nid,replyy\n", "line 2: the header has no column for reply"),
        ("id,reply,Reply\n", "line 1: two columns"),
        ("", "no header"),
    ],
)
def test_a_bad_header_is_explained(path, text, words):
    with pytest.raises(GridplanError, match=words):
        table(path, text)
