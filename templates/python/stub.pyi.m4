from types import EllipsisType
from typing import Literal, TypeVar

from ._frameworks import Array as Array

_Like = TypeVar("_Like", bound=Array)

def describe(job: str, **sizes: int | str) -> str: ...
M_functions([|def M_function[||](M_typed) -> M_returned:
    """M_summary

M_described([|    M_line
|])    """
M_constants([|def M_job[||]_set_[||]M_symbol[||](values: Array) -> None: ...
|])|])m4_dnl
