#!/usr/bin/env bash
# From `gridplan export` through supervised training and GRPO to a table; see docs/training.md.
# Needs `pip install trl 'transformers[serving]'`. The settings fit one CPU core, or with GPU=1 one GPU.
set -euo pipefail
examples=$(dirname "$0")
out=${OUT:-outputs/study}
port=${PORT:-8000}

if [ -n "${GPU:-}" ]; then
  model=Qwen/Qwen2.5-1.5B-Instruct levels=1-6 tasks=600 tokens=8192
  exported=(--difficulty 1-4 -n 20000)
  supervised=(--model "$model" --batch 16 --rate 2e-5 --freeze 0)
  reinforced=(--level 4 --steps 500 --prompts 16 --group 8 --rate 1e-6 --freeze 0 --max-tokens 4096)
else
  model=HuggingFaceTB/SmolLM2-135M-Instruct levels=1-3 tasks=90 tokens=256
  exported=(--difficulty 1-2 -n 1200)
  supervised=(--model "$model")
  reinforced=(--level 2)
fi
routes=(--tier route --view coordinates)

gridplan export "$out/solved.jsonl" --stream --reasoning "${routes[@]}" "${exported[@]}"
python "$examples/train_sft.py" "$out/solved.jsonl" --out "$out/sft" "${supervised[@]}"
python "$examples/train_curriculum.py" --model "$out/sft" --out "$out/grpo" "${routes[@]}" "${reinforced[@]}"

# The release has too few dev tasks of one tier to show a small gain.
gridplan build --subset ladder "${routes[@]}" --difficulty "$levels" --train 0 --dev "$tasks" --out "$out/dev"
transformers serve --dtype bfloat16 --host 127.0.0.1 --port "$port" >"$out/server.log" 2>&1 &
trap 'kill $!' EXIT
until grep -q "running on" "$out/server.log"; do kill -0 $! && sleep 1 || exit 1; done
for name in "$model" "$out/sft" "$out/grpo"; do
  gridplan eval --dataset "$out/dev" --subset ladder --model "$name" --base-url "http://127.0.0.1:$port/v1" \
    --temperature 0 --max-tokens "$tokens" -c 1 --out "$out/runs/${name##*/}"
done
gridplan report "$out/runs/${model##*/}" "$out/runs/sft" "$out/runs/grpo" --html "$out/report.html"
gridplan report "$out/runs/sft" "$out/runs/grpo"
