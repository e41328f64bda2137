"""What `prime env push` asks of a package, as read in the source of prime 0.18."""

import shutil
import subprocess
import sys
import tomllib
from email import message_from_bytes
from pathlib import PurePosixPath
from zipfile import ZipFile

import pytest
from packaging.requirements import Requirement
from packaging.version import Version

from tests.support.docs import ROOT

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
ADVISED_BYTES = 250 * 2**20


def is_archived(path):
    *folders, name = path.parts
    if any(part.startswith(".") for part in path.parts) or (ROOT / path).is_symlink():
        return False
    if not folders:
        return name in ("README.md", "pyproject.toml") or name.endswith(".py")
    skipped = ("dist", "build", "outputs", "__pycache__")
    return not any(folder in skipped or folder.endswith(".egg-info") for folder in folders)


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    """The files of the source archive: those that git does not ignore, less prime's omissions."""
    if not (ROOT / ".git").exists():
        pytest.skip("this is not a clone")
    folder = tmp_path_factory.mktemp("archive")
    listing = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    names = subprocess.check_output(listing, cwd=ROOT, text=True).split("\0")
    for path in map(PurePosixPath, filter(None, names)):
        if is_archived(path) and (ROOT / path).is_file():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(ROOT / path, folder / path)
    return folder


@pytest.fixture(scope="module", params=["clone", "archive"])
def wheel(request, tmp_path_factory):
    """prime uploads a wheel of the clone, and `prime env pull` gives back the archive."""
    source = ROOT if request.param == "clone" else request.getfixturevalue("archive")
    out = tmp_path_factory.mktemp("wheel")
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", out]
    subprocess.run(build, cwd=source, check=True)
    [path] = out.glob("*.whl")
    with ZipFile(path) as file:
        yield file


def test_the_project_has_the_modules_name_and_a_static_version():
    assert PROJECT["name"] == "gridplan"
    assert Version(PROJECT["version"]) and "version" not in PROJECT.get("dynamic", ())
    assert PROJECT["description"]


def test_the_archive_has_what_prime_looks_for_and_is_small(archive):
    assert [*archive.glob("*.py"), *archive.glob("*/__init__.py")]
    assert (archive / "README.md").is_file()
    assert sum(path.stat().st_size for path in archive.rglob("*")) < ADVISED_BYTES


def test_the_wheel_holds_the_licence_and_the_notice(wheel):
    for name in ("LICENSE", "NOTICE"):
        copies = {wheel.read(path) for path in wheel.namelist() if path.endswith(f"/{name}")}
        assert copies == {(ROOT / name).read_bytes()}


def test_the_wheel_holds_every_file_of_the_packages(wheel):
    for package in ROOT.glob("*/gridplan*/py.typed"):
        files = (path for path in package.parent.rglob("*") if path.is_file())
        names = {path.relative_to(package.parents[1]).as_posix() for path in files}
        assert {name for name in names if "__pycache__" not in name} <= set(wheel.namelist())
    assert "gridplan/_data/release/manifest.json" in wheel.namelist()


def test_only_extras_require_verifiers(wheel):
    """prime ignores such a requirement, so the push needs `--runtime v1`."""
    [name] = [name for name in wheel.namelist() if name.endswith(".dist-info/METADATA")]
    needs = map(Requirement, message_from_bytes(wheel.read(name)).get_all("Requires-Dist"))
    markers = [need.marker for need in needs if need.name == "verifiers"]
    extras = {
        extra
        for extra in ("", *PROJECT["optional-dependencies"])
        if any(marker is None or marker.evaluate({"extra": extra}) for marker in markers)
    }
    assert extras == {"verifiers", "all", "bench", "test"}


def test_it_admits_what_prime_rl_asks_for_and_invites_no_pre_release():
    extra = PROJECT["optional-dependencies"]["verifiers"]
    needs = {need.name: need.specifier for need in map(Requirement, extra)}
    assert needs["verifiers"].contains("0.3.1.dev59", prereleases=True)
    assert not needs["verifiers"].prereleases and "0.3.0" not in needs["verifiers"]
