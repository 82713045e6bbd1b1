"""Reads the input datasets, in any of their formats, into typed rows."""

from uth_jobs.inputs.datasets import Dataset
from uth_jobs.inputs.typed_rows import Input, Inputs

__all__ = ["Dataset", "Input", "Inputs"]
