"""Reads the user's table files and writes labels back into them."""

from .formats import media_type
from .inputs import BadFile, Columns, File
from .sample import sample_sheet
from .spool import Spool
from .workload import Filled, Workload, fill, read_workload

__all__ = [
    "BadFile",
    "Columns",
    "File",
    "Filled",
    "Spool",
    "Workload",
    "fill",
    "media_type",
    "read_workload",
    "sample_sheet",
]
