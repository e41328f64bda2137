"""Writing a dataset to a folder that cannot be renamed, and the mode of what is written."""

import errno
import os
import shutil
import sys
from itertools import count
from pathlib import Path

import pytest

from gridplan import GridplanError
from gridplan_builder._dataset import staging
from gridplan_cli import main
from tests.support.building import GRIDPLAN, built, contents, rows_of, run

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs modes and mounts")


@pytest.fixture
def volume(tmp_path, monkeypatch):
    """A folder that nothing can be renamed into or out of, as with a mount point."""
    folder, usual = tmp_path / "volume", Path.rename
    folder.mkdir()

    def rename(path, target):
        if not (folder in path.parents and folder in target.parents):
            raise OSError(errno.EXDEV, os.strerror(errno.EXDEV))
        return usual(path, target)

    monkeypatch.setattr(Path, "rename", rename)
    return folder


def write_over(folder, other):
    with staging.staged(folder) as new:
        shutil.copytree(other, new, dirs_exist_ok=True)


@pytest.mark.slow
def test_a_real_mount_point_is_written_and_replaced(tmp_path):
    mounted = ["unshare", "-rm", "sh", "-c", 'mount --bind disk out && exec "$@"', "sh"]
    for name in ("disk", "out"):
        (tmp_path / name).mkdir()
    if not shutil.which("unshare") or run([*mounted, "true"], cwd=tmp_path).returncode:
        pytest.skip("this user cannot mount a folder")
    (tmp_path / "a.txt").write_text("S.G")
    for command in (["import", "a.txt"], ["build", "--subset=route", "--train=0", "--dev=4"]):
        result = run(
            [*mounted, *GRIDPLAN, *command, "--out", "out", "--overwrite", "--jobs", 1],
            cwd=tmp_path,
        )
        assert result.returncode == 0, result.stderr
    assert len(rows_of(tmp_path / "disk")) == 4 and not list(tmp_path.rglob("*building*"))
    assert not (tmp_path / "disk/data/custom").exists()


def test_a_disks_own_folder_is_left_alone(volume):
    (volume / "lost+found").mkdir()
    (volume / "lost+found" / "#12").write_text("mine")
    for rows in (3, 4):
        assert len(rows_of(built(volume, dev=rows))) == rows
    assert (volume / "lost+found" / "#12").read_text() == "mine"


def test_a_run_may_be_written_to_a_fresh_disk(volume):
    (volume / "lost+found").mkdir()
    assert main(["eval", "--baseline", "solver", "-n", "1", "--out", str(volume)]) == 0
    assert (volume / "traces.jsonl").exists()


@pytest.mark.parametrize("killed", [False, True])
def test_nothing_is_lost_wherever_the_swap_stops(volume, tmp_path, monkeypatch, killed):
    other = shutil.copytree(built(volume, seed=1), tmp_path / "other")
    before, rename = contents(built(volume)), Path.rename
    for stop in count():
        renames = count()

        def failing(path, target, renames=renames, stop=stop):
            if volume in target.parents and next(renames) == stop:
                raise KeyboardInterrupt
            return rename(path, target)

        with monkeypatch.context() as patch:
            patch.setattr(Path, "rename", failing)
            if killed:
                patch.setattr(staging, "_discard", lambda *_: None)
            try:
                write_over(volume, other)
                break
            except KeyboardInterrupt:
                assert (volume / "manifest.json").exists() == (not killed or stop == 0)
        if killed:
            staging.check_replaceable(volume)
        assert contents(volume) == before
    staging.check_replaceable(volume)
    assert stop == 2 * len(list(other.iterdir())) and rows_of(volume) == rows_of(other)
    assert sorted(os.listdir(volume)) == sorted(os.listdir(other))


def test_two_builds_do_not_share_a_volume(volume):
    with pytest.raises(GridplanError, match="another build"), staging.staged(volume):
        built(volume)
    assert not list(volume.iterdir())


@pytest.mark.parametrize("umask", [0o022, 0o002, 0o077])
def test_modes_follow_the_umask(tmp_path, umask):
    usual = os.umask(umask)
    try:
        out = built(built(tmp_path / "out"))
    finally:
        os.umask(usual)
    for path in (out, *out.rglob("*")):
        assert path.stat().st_mode & 0o777 == (0o777 if path.is_dir() else 0o666) & ~umask, path
