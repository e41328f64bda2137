"""Supervised training on a file from `gridplan export`, with TRL; see docs/training.md."""

import argparse

import datasets
import torch
from devices import ON_GPU, SETTINGS, load_model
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


class CpuTrainer(SFTTrainer):
    """Computes logits for the reply alone. On a CPU the prompt's would take half the time."""

    def compute_loss(self, model, inputs, return_outputs=False, num_items_in_batch=None):
        labels = inputs["labels"][:, 1:]
        in_reply = labels != -100
        with self.accelerator.autocast():
            hidden = model.base_model(inputs["input_ids"], use_cache=False).last_hidden_state
            logits = model.get_output_embeddings()(hidden[:, :-1][in_reply])
        return torch.nn.functional.cross_entropy(logits.float(), labels[in_reply])


trainer = (SFTTrainer if ON_GPU else CpuTrainer)(
    model=load_model(args.model, args.freeze),
    train_dataset=pairs,
    args=SFTConfig(
        output_dir=args.out,
        num_train_epochs=1,
        per_device_train_batch_size=args.batch,
        learning_rate=args.rate,
        warmup_steps=5,
        # The default would cut long replies off before their answer.
        max_length=None,
        save_strategy="no",
        **SETTINGS,
    ),
)
trainer.train()
trainer.save_model()
