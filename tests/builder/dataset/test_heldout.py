from hashlib import sha256

import pytest

from gridplan._grading.grading import read_task
from gridplan_builder._generate.recipe import SECRET_VARIABLE, heldout_key
from gridplan_builder._tasks.maker import maker_of
from gridplan_cli import main
from tests.support.building import contents, manifest_of, rows_of
from tests.support.docs import run_page

SECRET = "correct horse battery staple, twice over"


@pytest.fixture
def heldout(tmp_path, monkeypatch):
    def build(name, secret=SECRET, *more):
        monkeypatch.setenv(SECRET_VARIABLE, secret)
        arguments = ["--heldout", "24", "--subset", "route", "--jobs", "1", *more]
        return main(["build", *arguments, "--out", str(tmp_path / name)]), tmp_path / name

    return build


def test_the_secret_alone_fixes_the_rows(heldout):
    builds = heldout("a"), heldout("b", SECRET + "\n", "--seed", "9"), heldout("c", SECRET + "!")
    first, same, other = (rows_of(out, split="test") for _, out in builds)
    assert first == same and not {row["seed"] for row in first} & {row["seed"] for row in other}


@pytest.mark.slow
def test_every_subset_draws_on_the_share_that_no_public_split_can(heldout):
    others = ("--subset", "route-large", "--subset", "geo", "--subset", "carcassonne")
    status, out = heldout("all", SECRET, *others)
    manifest = manifest_of(out)
    assert status == 0 and manifest["private"] and len(manifest["subsets"]) == 4
    for subset, splits in manifest["subsets"].items():
        assert list(splits) == ["test"]
        for row in rows_of(out, subset, "test"):
            form = maker_of(row["kind"]).canonical(read_task(row).problem)
            mark = sha256(f"{row['kind'].removesuffix('-v1')}\n{form}".encode()).hexdigest()
            assert int(mark[:16], 16) % 10 == 9


def test_neither_the_secret_nor_its_key_is_written_or_printed(heldout, capsys):
    out, key = heldout("a")[1], heldout_key(SECRET)
    written = [
        *contents(out).values(),
        repr((rows_of(out, split="test"), capsys.readouterr())).encode(),
    ]
    for trace in (SECRET.encode(), key[:8], key[:8].hex().encode()):
        assert not any(trace in each for each in written)


@pytest.mark.parametrize(("secret", "words"), [("", "needs a secret"), ("hunter2", "too short")])
def test_a_missing_or_short_secret_is_refused(heldout, capsys, secret, words):
    status, out = heldout("a", secret)
    said = capsys.readouterr().err
    assert status == 1 and words in said and "hunter2" not in said and not out.exists()


@pytest.mark.slow
def test_the_manuals_commands_run(tmp_path):
    (clone := tmp_path / "clone").mkdir()
    assert "are valid" in run_page("building.md#a-held-out-split", clone)
    assert manifest_of(tmp_path / "heldout")["private"]
