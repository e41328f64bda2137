"""Datasets that were edited by hand, and loops of links, in every command that meets them."""

import json
import shutil
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import gridplan
from gridplan._data.dataset import file_hash
from gridplan_cli import main
from tests.support.building import built, manifest_of, rows_of

DATASET = Path("d")
VERIFY = "verify d --jobs 1"
READERS = (
    VERIFY,
    "show --dataset d",
    "play --dataset d",
    "export a.jsonl --dataset d --split dev --reasoning",
    "export a.jsonl --dataset d --split dev --difficulty 1-5",
    "eval --dataset d --baseline solver --out run",
    "grade replies.jsonl --dataset d",
)


@pytest.fixture(scope="module")
def sound(tmp_path_factory):
    return built(tmp_path_factory.mktemp("sound") / "d", train=0, dev=4)


@pytest.fixture
def said(sound, tmp_path, monkeypatch, capsys):
    """What a command says as it fails, in a folder with a copy of the dataset."""
    monkeypatch.chdir(tmp_path)
    shutil.copytree(sound, DATASET)
    Path("replies.jsonl").write_text(json.dumps({"id": rows_of(sound)[0]["id"], "reply": "U"}))

    def failing(command):
        assert main(command.split()) == 1, command
        return capsys.readouterr().err

    return failing


def shard():
    return next(DATASET.glob("data/route/dev-*"))


def edit_manifest(edit):
    manifest = manifest_of(DATASET)
    edit(manifest, manifest["subsets"]["route"]["dev"])
    (DATASET / "manifest.json").write_text(json.dumps(manifest))


def mend_the_hash():
    edit_manifest(lambda _, dev: dev["shards"][0].update(sha256=file_hash(shard())))


def table(edit):
    return lambda: pq.write_table(edit(pq.read_table(shard())), shard())


def cells(**values):
    return table(lambda t: pa.Table.from_pylist([row | values for row in t.to_pylist()], t.schema))


def raw(edit):
    return lambda: shard().write_bytes(edit(shard().read_bytes()))


@pytest.mark.parametrize(
    ("edit", "words"),
    [
        (lambda manifest, _: manifest.pop("files"), "lacks 'files'"),
        (lambda _, dev: dev.update(rows="four"), "rows is 'four'"),
        (lambda _, dev: dev.update(rows=40), "40 rows, and its shards 4"),
        (None, "is damaged"),
    ],
)
def test_a_manifest(said, edit, words):
    if edit:
        edit_manifest(edit)
    else:
        (DATASET / "manifest.json").write_text('{"format_version": 1, "gen')
    Path("a.txt").write_text("S.G")
    for command in (*READERS, "import a.txt --out d", "publish d me/mine --dry-run"):
        message = said(command)
        assert "manifest.json" in message and words in message, command


@pytest.mark.parametrize(
    ("edit", "words"),
    [
        (raw(lambda data: data[:-50]), "magic bytes"),
        (raw(lambda data: data[:4] + bytes(900) + data[904:]), "page header"),
        (table(lambda t: t.drop_columns("tier")), "no column tier"),
        (table(lambda t: t.set_column(0, "id", t["id"].cast("binary"))), "id holds binary"),
        (table(lambda t: t.slice(1)), "the manifest says 4"),
        (cells(spec=None), "no spec"),
        (cells(prompt=[]), "lacks a message"),
    ],
)
def test_a_shard_whether_or_not_its_hash_was_mended(said, edit, words):
    edit()
    assert all(shard().name in said(command) for command in READERS)
    mend_the_hash()
    assert "route/dev" in said(VERIFY)
    for command in READERS[1:]:
        message = said(command)
        assert shard().name in message and words in message, command
    with pytest.raises(gridplan.DatasetError, match=words):
        gridplan.load_tasks(dataset=DATASET, n_samples=2)


@pytest.mark.parametrize(
    ("values", "words"),
    [({"kind": "maze"}, "'maze' is not installed"), ({"answer": "z"}, "is 'z'")],
)
def test_a_row(said, values, words):
    cells(**values)()
    mend_the_hash()
    # A trace derives its own answer, so it does not read the row's.
    for command in (it for it in READERS[:5] if "answer" not in values or "--reasoning" not in it):
        message = said(command)
        assert rows_of(DATASET)[0]["id"] in message and words in message, command


def test_a_report_says_why_it_cannot_draw_an_edited_row(said):
    cells(answer="z")()
    mend_the_hash()
    assert main(["grade", "replies.jsonl", "--dataset", "d", "--html", "a.html"]) == 0
    assert "its own answer fails" in Path("a.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("subsets", [None, [], {"route": 3}, {"route": "levels"}])
def test_a_manifests_recipe(said, subsets):
    edit_manifest(lambda manifest, _: manifest["recipe"].update(subsets=subsets))
    assert "manifest.json: recipe.subsets is" in said(VERIFY)


@pytest.mark.parametrize(
    ("card", "words"),
    [
        (b"# Mine", "lost its YAML header"),
        (b"---\na: b: c\n---", "header is damaged"),
        (b"---\ndate: 2026-13-45\n---", "month must be"),
        (b"---\n" + b"[" * 5000, "header is damaged"),
        (b"---\n\xff\n---", "header is damaged"),
        (b"---\n- configs\n---", "do not list the shards"),
    ],
    ids=range(6),
)
def test_a_card(said, card, words):
    (DATASET / "README.md").write_bytes(card)
    assert "README.md: " in (message := said(VERIFY)) and words in message


@pytest.mark.parametrize("name", ["d", "d/manifest.json", "d/data"])
def test_a_loop_of_links_in_a_dataset(said, name):
    Path(name).rename("away")
    Path(name).symlink_to(Path(name).name)
    for command in READERS:
        message = said(command)
        assert name in message and "symbolic links" in message, command


@pytest.mark.parametrize(
    "command",
    [
        "import loop --out out",
        "import replies.jsonl --out loop",
        "build --subset route --jobs 1 --out loop/out",
        "build loop",
        "publish loop me/mine --dry-run",
        "export loop/a.jsonl",
        "eval --baseline solver --out loop",
        "eval --baseline solver --html loop/a.html",
        "grade loop",
        "grade replies.jsonl --dataset d --rows loop/a.csv",
        "report loop",
    ],
)
def test_a_loop_of_links_as_an_argument(said, command):
    Path("loop").symlink_to("loop")
    assert "loop" in (message := said(command)) and "symbolic links" in message
