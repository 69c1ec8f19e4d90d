"""Benchmarks against peers. Run one from the repository root: python -m benchmarks.speed"""
