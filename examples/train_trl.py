"""GRPO on gridplan with TRL. Needs `pip install trl`; see docs/training.md."""

import argparse

import torch
from trl import GRPOConfig, GRPOTrainer

import gridplan
from gridplan.trainers import TRLReward

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
parser.add_argument("--subset", default="route")
parser.add_argument("--dataset", help="a folder or OWNER/NAME (default: the packaged release)")
parser.add_argument("--reward", default="success", help="success, quality or rubric")
parser.add_argument("--steps", type=int, default=100)
parser.add_argument("--group", type=int, default=8, help="replies to each task")
parser.add_argument("--max-tokens", type=int, default=4096)
parser.add_argument("--out", default="outputs/trl")
args = parser.parse_args()

trainer = GRPOTrainer(
    model=args.model,
    reward_funcs=TRLReward(args.reward),
    train_dataset=gridplan.load_tasks(args.subset, "train", args.dataset),
    args=GRPOConfig(
        output_dir=args.out,
        max_steps=args.steps,
        num_generations=args.group,
        per_device_train_batch_size=args.group,
        max_completion_length=args.max_tokens,
        use_cpu=not torch.accelerator.is_available(),
        bf16=torch.cuda.is_available() and torch.cuda.is_bf16_supported(),
        logging_steps=1,
        report_to="none",
    ),
)
trainer.train()
trainer.save_model()
