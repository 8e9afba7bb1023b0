"""Tuned kernels, made by Gridsmith. Each function allocates the outputs that it is not given, and returns them all."""

from builtins import max as _max, min as _min

from . import _calls, _native
from ._frameworks import Array
from ._signatures import Case as _Case, Job as _Job, Link as _Link, Parameter as _Parameter, Source as _Source

__all__ = ["Array", "describe"M_functions([|, "M_function"M_constants([|, "M_job[||]_set_[||]M_symbol"|])|])]

_JOBS = {
M_functions([|    "M_function": _Job(
        _native,
        "M_function",
        parameters=[
M_parameters([|            M_line,
|])        ],
        cases={
M_cases([|            M_line,
|])        },
        sources={M_sources},
        defaults={M_defaults},
        backward=M_backward,
        key=lambda M_values: (M_key),
    ),
|])}
M_functions([|

def M_function[||](M_declared):
    """M_summary

M_described([|    M_line
|])    """
M_has_required([|    _calls.require(_JOBS["M_function"], M_required)
|])    return _calls.call(_JOBS["M_function"], stream, [M_values])
M_constants([|

def M_job[||]_set_[||]M_symbol[||](values: Array) -> None:
    """Copies an array from host memory into the constant, which every GPU then has."""
    for case in _JOBS["M_function"].cases.values():
        _native.set_constant(case.number, M_constant, values)
|])|])

def describe(job: str, **sizes) -> str:
    """The configuration that would run at these sizes, on the current GPU."""
    return _calls.describe(_JOBS[job], sizes)


_calls.connect(_native, "M_bundle", _JOBS)
