"""GRPO on gridplan with verl, on one GPU; see docs/training.md.

Further arguments go to verl, as in `trainer.n_gpus_per_node=8`.
"""

import argparse
import shlex
import subprocess
import sys
from pathlib import Path

from gridplan.trainers import opens_thinking, write_verl_parquet

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--model", default="Qwen/Qwen3-1.7B")
parser.add_argument("--subset", default="route")
parser.add_argument("--dataset", help="a folder or OWNER/NAME (default: the packaged release)")
parser.add_argument("--reward", default="success", choices=["success", "quality", "rubric"])
parser.add_argument("--out", type=Path, default="outputs/verl")
parser.add_argument(
    "--thinking",
    action=argparse.BooleanOptionalAction,
    help="whether the chat template opens the thinking (default: read off the template)",
)
parser.add_argument("--dry-run", action="store_true", help="write the data and print the command")
parser.add_argument("overrides", nargs="*", metavar="KEY=VALUE")
args = parser.parse_intermixed_args()


def template_opens_thinking(model: str) -> bool:
    from transformers import AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(model)
    chat = [{"role": "user", "content": "Hi"}]
    prompt = tokenizer.apply_chat_template(chat, add_generation_prompt=True, tokenize=False)
    # verl strips special tokens, and the reward must not wait for a mark that it cannot see.
    return opens_thinking(tokenizer.decode(tokenizer.encode(prompt), skip_special_tokens=True))


thinking = args.thinking
if thinking is None:
    try:
        thinking = template_opens_thinking(args.model)
    except ImportError:
        if not args.dry_run:
            raise
        print("Without transformers the template is unread; see --thinking.", file=sys.stderr)

out = args.out.resolve()
for split in ("train", "dev"):
    write_verl_parquet(out / f"{split}.parquet", args.subset, split, args.dataset)

settings = {
    "data.train_files": f"'{out / 'train.parquet'}'",
    "data.val_files": f"'{out / 'dev.parquet'}'",
    "reward.custom_reward_function.path": "pkg://gridplan.trainers",
    "reward.custom_reward_function.name": "compute_score",
    "+reward.custom_reward_function.reward_kwargs.reward": args.reward,
    "+reward.custom_reward_function.reward_kwargs.thinking": bool(thinking),
    "algorithm.adv_estimator": "grpo",
    "data.train_batch_size": 32,
    # verl's default of 512 would cut most prompts. The ladder's top levels need more than this.
    "data.max_prompt_length": 4096,
    "data.max_response_length": 4096,
    "actor_rollout_ref.model.path": args.model,
    "actor_rollout_ref.actor.ppo_mini_batch_size": 32,
    "actor_rollout_ref.actor.ppo_micro_batch_size_per_gpu": 2,
    "actor_rollout_ref.rollout.name": "vllm",
    "actor_rollout_ref.rollout.n": 8,
    "actor_rollout_ref.rollout.tensor_model_parallel_size": 1,
    "actor_rollout_ref.rollout.log_prob_micro_batch_size_per_gpu": 2,
    "trainer.n_gpus_per_node": 1,
    "trainer.total_epochs": 1,
    "trainer.test_freq": 8,
    "trainer.save_freq": 32,
    "trainer.default_local_dir": f"'{out / 'checkpoints'}'",
    "trainer.logger": "[console]",
}
overrides = [f"{key}={value}" for key, value in settings.items()] + args.overrides
command = [sys.executable, "-m", "verl.trainer.main_ppo", *overrides]
print(shlex.join(command), flush=True)
if not args.dry_run:
    sys.exit(subprocess.call(command))
