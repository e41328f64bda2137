"""Each kind's solver, prompt, baselines, picture and sampler, under the kind's name."""
