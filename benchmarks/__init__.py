"""Run as `python -m benchmarks.NAME`; see docs/performance.md."""
