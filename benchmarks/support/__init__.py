"""What the benchmarks share: baselines, models, data and servers."""
