#!/usr/bin/env bash
# From `gridplan export` through supervised training and GRPO to a table; see docs/training.md.
# Needs `pip install trl 'transformers[serving]'`. The settings fit two cores, or with GPU=1 one GPU.
set -euo pipefail
examples=$(dirname "$0")
out=${OUT:-outputs/study}
port=${PORT:-8000}

if [ -n "${GPU:-}" ]; then
  model=Qwen/Qwen2.5-1.5B-Instruct levels=1-6 tasks=600 tokens=2048
  exported=(--difficulty 1-4 -n 20000 --reasoning)
  supervised=(--batch 16 --rate 2e-5)
  reinforced=(--steps 500 --prompts 16 --group 8 --rate 1e-6)
else
  model=HuggingFaceTB/SmolLM2-135M-Instruct levels=1-3 tasks=90 tokens=20
  exported=(--difficulty 1-2 -n 480)
  supervised=(--batch 4 --rate 2e-4)
  reinforced=(--steps 12 --prompts 4 --group 4 --rate 1e-5)
fi

gridplan export "$out/solved.jsonl" --stream --tier route "${exported[@]}"
python "$examples/train_sft.py" "$out/solved.jsonl" --model "$model" --out "$out/sft" "${supervised[@]}"
python "$examples/train_curriculum.py" --model "$out/sft" --tier route --max-tokens "$tokens" \
  --out "$out/grpo" "${reinforced[@]}"

# The release has too few dev tasks of one tier to show a small gain.
gridplan build --subset ladder --tier route --difficulty "$levels" --train 0 --dev "$tasks" --out "$out/dev"
transformers serve --host 127.0.0.1 --port "$port" >"$out/server.log" 2>&1 &
trap 'kill $!' EXIT
until grep -q "running on" "$out/server.log"; do kill -0 $! && sleep 1 || exit 1; done
for name in "$model" "$out/sft" "$out/grpo"; do
  gridplan eval --dataset "$out/dev" --subset ladder --model "$name" --base-url "http://127.0.0.1:$port/v1" \
    --temperature 0 --max-tokens "$tokens" -c 1 --out "$out/runs/${name##*/}"
done
gridplan report "$out/runs/${model##*/}" "$out/runs/sft" "$out/runs/grpo" --html "$out/report.html"
gridplan report "$out/runs/sft" "$out/runs/grpo"
