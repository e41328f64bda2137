"""`gridplan eval`."""

import argparse
from pathlib import Path
from typing import Any

from gridplan import GridplanError
from gridplan._data.splits import DEV
from gridplan._driver.retries import RETRIES
from gridplan._grading.grading import REWARDS
from gridplan._grading.json_text import loads
from gridplan_cli._options import (
    add_output,
    add_selection,
    add_thinking,
    add_view,
    number,
    output_of,
    whole_number,
)

BASELINES = ("solver", "greedy", "random")
PRECISION = 0.25
SAMPLING_OPTIONS = ("temperature", "top_p", "max_tokens", "reasoning_effort")
OWN_FIELDS = ("model", "messages", "stream", "n")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("tasks").add_argument
    add_selection(add, DEV)
    add("-r", type=whole_number(1, 10_000), default=1, metavar="N", help="rollouts a task")
    add("--reward", choices=REWARDS, default="success", help="the traces' reward")

    add = parser.add_argument_group("on a budget").add_argument
    add("--adaptive", action="store_true", help="find the model's level, on fresh tasks near it")
    add("--precision", type=number(0.01, 10), metavar="X", help=f"in levels (default: {PRECISION})")
    add("--seed", type=whole_number(0, 2**53), metavar="N", help="of the fresh tasks (default: 0)")
    add("--token-budget", type=whole_number(1, 10**15), metavar="N", help="completion tokens")

    add = parser.add_argument_group("the prompt").add_argument
    add("--system-prompt", type=Path, metavar="FILE", help="a text file")
    add("--few-shot", type=whole_number(0, 100), default=0, metavar="N", help="examples from train")
    add_view(add)
    add_thinking(add)

    group = parser.add_argument_group("who answers")
    player, add = group.add_mutually_exclusive_group(required=True), group.add_argument
    player.add_argument("--model", metavar="NAME", help="a model that --base-url serves")
    player.add_argument("--baseline", choices=BASELINES, help="a policy that needs no model")
    add("--base-url", metavar="URL", help="an OpenAI-compatible server, usually ending in /v1")
    add("--api-key-var", metavar="NAME", help="the key's variable (default: OPENAI_API_KEY)")

    add = parser.add_argument_group("sampling (default: the server's)").add_argument
    add("--temperature", type=number(0, 100), metavar="X")
    add("--top-p", type=number(0, 1), metavar="X")
    add("--max-tokens", type=whole_number(1, 10**9), metavar="N")
    add("--reasoning-effort", metavar="LEVEL")
    add("--sampling", type=_fields, default={}, metavar="JSON", help="further request fields")

    add = parser.add_argument_group("the run").add_argument
    at_once, retries = whole_number(1, 4096), whole_number(0, 100)
    seconds = number(0.001, 10**6)
    add("-c", "--concurrency", type=at_once, default=32, metavar="N", help="default: 32")
    add("--timeout", type=seconds, metavar="SECONDS", help="for a rollout (default: no limit)")
    add("--retries", type=retries, default=RETRIES, metavar="N", help=f"default: {RETRIES}")
    add("--out", type=Path, metavar="DIR", help="new, or a run to resume (default: under ./runs)")
    add("--resume", action="store_true", help="insist that --out already holds the run")
    add_output(parser)


def run(args: argparse.Namespace) -> int:
    from gridplan_cli._evaluation.config import EvalConfig
    from gridplan_cli._evaluation.evaluating import evaluate

    named = {name: getattr(args, name) for name in SAMPLING_OPTIONS}
    sampling = args.sampling | {name: value for name, value in named.items() if value is not None}
    if args.baseline and (args.base_url or args.api_key_var or sampling or args.thinking):
        raise GridplanError("--baseline asks no model; leave out the options for a server")
    if not args.baseline and not (args.model and args.base_url):
        raise GridplanError("--model needs a name, and a --base-url like http://127.0.0.1:8000/v1")
    if not args.adaptive and (args.precision or args.seed is not None):
        raise GridplanError("--precision and --seed are for --adaptive; add it, or leave them out")
    config = EvalConfig(args, sampling, args.precision or PRECISION)
    return evaluate(config, args.out, output_of(args))


def _fields(text: str) -> dict[str, Any]:
    try:
        fields = loads(text)
    except ValueError:
        fields = None
    if not isinstance(fields, dict):
        raise argparse.ArgumentTypeError("""give a JSON object, such as '{"top_k": 20}'""")
    for name in fields:
        if name in OWN_FIELDS:
            raise argparse.ArgumentTypeError(f"gridplan sets {name} itself; leave it out")
        if name in SAMPLING_OPTIONS:
            raise argparse.ArgumentTypeError(f"give {name} as --{name.replace('_', '-')}")
    return fields
