"""The kernel compiler, machine-level helpers and the worker pool. Nothing here knows of BPE."""
