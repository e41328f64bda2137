"""Checks that adding gridplan to a trainer's environment changes no package's version.

Each trainer is resolved twice with uv: alone, and with gridplan. Nothing is installed.
Prints a Markdown table, and exits with 1 if a version moves or a resolution fails.
"""

import argparse
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
TRAINERS = ("vllm", "trl[vllm]", "verl", "sglang", "inspect-ai", "openenv")

Versions = dict[str, str]


class ResolutionError(Exception):
    """The message is uv's explanation."""


def resolve(requirements: list[str], uv_options: list[str]) -> Versions:
    """The version that uv picks for each package. A local project has none, and is left out."""
    command = ["uv", "pip", "compile", "-", "--quiet", "--no-header", "--no-annotate", *uv_options]
    result = subprocess.run(command, input="\n".join(requirements), capture_output=True, text=True)
    if result.returncode:
        raise ResolutionError(result.stderr)
    return dict(line.split("==") for line in result.stdout.splitlines() if "==" in line)


def moved(before: Versions, after: Versions) -> list[str]:
    return [
        f"{name} {version} to {after.get(name, 'none')}"
        for name, version in before.items()
        if after.get(name) != version
    ]


def check(trainer: str, project: str, uv_options: list[str]) -> bool:
    """Prints the trainer's row of the table, and returns whether every version stayed."""
    try:
        before = resolve([trainer], uv_options)
        after = resolve([trainer, project], uv_options)
    except ResolutionError as error:
        print(f"| {trainer} | | | | does not resolve |", flush=True)
        print(error, file=sys.stderr)
        return False
    version = before.get(trainer.partition("[")[0], "")
    added = len(after.keys() - before.keys())
    changes = moved(before, after)
    summary = ", ".join(changes) or "none"
    print(f"| {trainer} | {version} | {len(before)} | {added} | {summary} |", flush=True)
    return not changes


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.resolving", description=__doc__)
    parser.add_argument("trainers", nargs="*", default=TRAINERS, help="default: %(default)s")
    parser.add_argument("--project", default=str(ROOT), help="a folder, such as '.[verifiers]'")
    parser.add_argument("--python-version", default="3.12", help="default: %(default)s")
    parser.add_argument("--platform", default="x86_64-manylinux_2_39", help="default: %(default)s")
    args = parser.parse_args()
    if not shutil.which("uv"):
        parser.error("uv is not on the PATH; run: pip install uv")

    uv_options = ["--python-version", args.python_version, "--python-platform", args.platform]
    print("| trainer | version | packages | added by gridplan | versions that move |")
    print("|---|---|---|---|---|", flush=True)
    results = [check(trainer, args.project, uv_options) for trainer in args.trainers]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
