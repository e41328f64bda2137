"""GRPO on tasks whose level follows the model, with TRL; see docs/training.md."""

import argparse

from devices import SETTINGS, load_model
from trl import GRPOConfig, GRPOTrainer

from gridplan.trainers import trl_curriculum
from gridplan_builder import Curriculum

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--model", default="outputs/sft")
parser.add_argument("--tier", action="append", help="repeatable (default: all)")
parser.add_argument("--view", default="text")
parser.add_argument("--level", type=int, default=1, help="the highest level open at the start")
parser.add_argument("--jobs", type=int, default=0, help="processes that draw tasks, on each rank")
parser.add_argument("--steps", type=int, default=40)
parser.add_argument("--prompts", type=int, default=4, help="tasks a step, on each rank")
parser.add_argument("--group", type=int, default=4, help="replies to each task")
parser.add_argument("--max-tokens", type=int, default=128)
parser.add_argument("--rate", type=float, default=2e-5, help="the learning rate")
parser.add_argument("--freeze", type=int, default=10, help="the lowest layers to leave as they are")
parser.add_argument("--out", default="outputs/grpo")
parser.add_argument("--resume", action="store_true", help="from the last checkpoint in --out")
args = parser.parse_args()

curriculum = Curriculum(tiers=args.tier, start_level=args.level, view=args.view, jobs=args.jobs)
trainer = GRPOTrainer(
    model=load_model(args.model, args.freeze),
    **trl_curriculum(curriculum),
    args=GRPOConfig(
        output_dir=args.out,
        shuffle_dataset=False,
        ignore_data_skip=True,
        max_steps=args.steps,
        num_generations=args.group,
        per_device_train_batch_size=args.group,
        gradient_accumulation_steps=args.prompts,
        max_completion_length=args.max_tokens,
        learning_rate=args.rate,
        logging_steps=1,
        save_steps=50,
        **SETTINGS,
    ),
)
trainer.train(resume_from_checkpoint=args.resume)
trainer.save_model()
