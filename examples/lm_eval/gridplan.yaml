# A task for lm-evaluation-harness. For another subset: --metadata '{"subset": "geo"}'
task: gridplan
custom_dataset: !function hooks.load
test_split: dev
output_type: generate_until
doc_to_text: "{{prompt[0].content}}"
doc_to_target: "<answer>{{answer}}</answer>"
process_results: !function hooks.measure
generation_kwargs:
  # A stop string would also cut a model off at a draft in its thinking.
  until: []
  max_gen_toks: 4096
metric_list:
  - { metric: success, aggregation: mean, higher_is_better: true }
  - { metric: quality, aggregation: mean, higher_is_better: true }
metadata:
  version: 2
