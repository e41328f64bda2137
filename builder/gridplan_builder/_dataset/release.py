"""Refreshes the packaged release. Run in a clone: `python -m gridplan_builder._dataset.release`."""

import json
import shutil
import tempfile
from pathlib import Path

from gridplan._data import MANIFEST, RELEASE, open_dataset
from gridplan_builder._dataset.card import ASSETS, PICTURE
from gridplan_builder._dataset.cover import cover_svg
from gridplan_builder._dataset.writing import build
from gridplan_builder._generate import available_cores, load_recipe, start_workers

ROOT = Path(__file__).parents[3]
# `prime env push` leaves the root's copies out of its archive, so the package keeps its own.
COPIED = ("LICENSE", "NOTICE", "dataset_card.md")


def refresh() -> str:
    for name in COPIED:
        shutil.copyfile(ROOT / name, ASSETS / name)
    with tempfile.TemporaryDirectory() as scratch, start_workers(available_cores()) as workers:
        built = Path(scratch) / "release"
        manifest = build(load_recipe(), built, workers)
        (ASSETS / PICTURE).write_bytes(cover_svg(open_dataset(built)).encode())
        if RELEASE.exists() and open_dataset().manifest["digest"] == manifest["digest"]:
            return "The rows are unchanged, so the release stays as it is."
        shutil.rmtree(RELEASE, ignore_errors=True)
        shutil.copytree(built / "data", RELEASE / "data")
    (RELEASE / MANIFEST).write_text(json.dumps(manifest | {"files": {}}, indent=1) + "\n")
    return f"The release is now {manifest['digest']}."


if __name__ == "__main__":
    print(refresh())
