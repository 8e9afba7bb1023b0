"""Tuned kernels, made by Gridsmith. Each function writes into the arrays that it is given."""

from . import _frameworks, _native
from ._frameworks import Array

__all__ = ["Array", "describe"M_jobs([|, "M_function"M_constants([|, "M_job[||]_set_[||]M_symbol"|])|])]

_JOBS = {
M_jobs([|    "M_function": (M_number, "M_sizes".split(), "(M_schema) -> ()"),
|])}
M_jobs([|

def M_function[||](*, M_typed, stream: object = None) -> None:
    if _frameworks.is_tracing():
        _frameworks.operator(_NAMESPACE, "M_function", stream)(M_names)
    else:
        _native.launch(M_number, stream, M_names)
M_constants([|

def M_job[||]_set_[||]M_symbol[||](values: Array) -> None:
    """Copies an array from host memory into the constant, on the current GPU, and waits for that."""
    _native.set_constant(M_number, M_constant, values)
|])|])

def describe(job: str, **sizes: int) -> str:
    """The configuration that would run at these sizes, on the current GPU."""
    number, names, _ = _JOBS[job]
    if sorted(sizes) != sorted(names):
        raise TypeError(f"the sizes of {job} are: {', '.join(names)}")
    return _native.describe(number, *(sizes[name] for name in names))


_NAMESPACE = "M_bundle"
_frameworks.connect(_native, _NAMESPACE, _JOBS)
