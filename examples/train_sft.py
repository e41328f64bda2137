"""Supervised training on a file from `gridplan export`, with TRL; see docs/training.md."""

import argparse

import datasets
import torch
from transformers import AutoModelForCausalLM
from trl import SFTConfig, SFTTrainer

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("file", help="JSON Lines or Parquet")
parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
parser.add_argument("--batch", type=int, default=4)
parser.add_argument("--rate", type=float, default=3e-4, help="the learning rate, which falls to 0")
parser.add_argument("--freeze", type=int, default=10, help="the lowest layers to leave as they are")
parser.add_argument("--out", default="outputs/sft")
args = parser.parse_args()

form = "parquet" if args.file.endswith(".parquet") else "json"
chats = datasets.load_dataset(form, data_files=args.file, split="train")
# SFTTrainer takes the chats as they are, but would then spend most of its loss on the prompts.
pairs = chats.map(
    lambda row: {"prompt": row["messages"][:-1], "completion": row["messages"][-1:]},
    remove_columns="messages",
)
on_gpu = torch.accelerator.is_available()
model = AutoModelForCausalLM.from_pretrained(args.model, dtype=torch.float32)
if args.freeze:
    for part in (model.get_input_embeddings(), model.model.layers[: args.freeze]):
        part.requires_grad_(False)
trainer = SFTTrainer(
    model=model,
    train_dataset=pairs,
    args=SFTConfig(
        output_dir=args.out,
        num_train_epochs=1,
        per_device_train_batch_size=args.batch,
        learning_rate=args.rate,
        warmup_steps=5,
        # The default would cut long replies off before their answer.
        max_length=None,
        use_cpu=not on_gpu,
        bf16=torch.cuda.is_available() and torch.cuda.is_bf16_supported(),
        gradient_checkpointing=on_gpu,
        save_strategy="no",
        report_to="none",
    ),
)
trainer.train()
trainer.save_model()
