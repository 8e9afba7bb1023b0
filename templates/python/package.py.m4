"""Tuned kernels, made by Gridsmith. Each function writes into the arrays that it is given."""

from . import _frameworks, _native, _operators
from ._frameworks import Array

__all__ = ["Array", "describe"M_jobs([|, "M_function"M_constants([|, "M_job[||]_set_[||]M_symbol"|])|])]

_JOBS = {
M_jobs([|    "M_function": _operators.Job(M_number, "M_sizes".split(), "(M_schema) -> ()", [M_unsigned]),
|])}
M_jobs([|

def M_function[||](*, M_typed, stream: object = None) -> None:
    if _operators.is_traced(M_first_array):
        _operators.call("M_function", stream, M_operands)
    else:
        _native.launch(M_number, stream, M_names)
M_constants([|

def M_job[||]_set_[||]M_symbol[||](values: Array) -> None:
    """Copies an array from host memory into the constant, which every GPU then has."""
    _native.set_constant(M_number, M_constant, values)
|])|])

def describe(job: str, **sizes: int) -> str:
    """The configuration that would run at these sizes, on the current GPU."""
    number, names = _JOBS[job].number, _JOBS[job].sizes
    if sorted(sizes) != sorted(names):
        raise TypeError(f"the sizes of {job} are: {', '.join(names)}")
    return _native.describe(number, *(sizes[name] for name in names))


_frameworks.connect(_native)
_operators.connect(_native, "M_bundle", _JOBS)
