"""Metrics, sweeps and reports."""
