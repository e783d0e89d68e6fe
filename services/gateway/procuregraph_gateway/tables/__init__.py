"""Reads the user's table files and writes labels back into them."""

from .formats import media_type
from .inputs import BadFile, Columns, File
from .sample import sample_sheet
from .spool import Spool
from .workload import Contents, Filled, fill, read_workload

__all__ = [
    "BadFile",
    "Columns",
    "Contents",
    "File",
    "Filled",
    "Spool",
    "fill",
    "media_type",
    "read_workload",
    "sample_sheet",
]
