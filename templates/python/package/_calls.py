"""Where each call goes: straight to the library, or first through PyTorch's operator or JAX's."""

import contextlib
import sys
from typing import Any

from . import _frameworks, _operators, _signatures, _xla
from ._signatures import Job, Values

MISSING: Any = object()  # Python allows no parameter without a default after one that has one
MOST_REMEMBERED = 4096  # for each job

Prepared = tuple[int, Values, list[tuple[int, _frameworks.Allocator]], int]


def prepare(job: Job, values: Values, first: Any) -> Prepared:
    """What follows from a call's key: its case, its sizes if it leaves any out, and the outputs to allocate."""
    inferred = values.copy()
    case = _signatures.case_of(job, inferred)
    missing = [position for position in job.outputs if values[position] is ...]
    shapes = case.shapes(*inferred[job.sizes]) if job.shaped or missing else ()
    for position in job.shaped:
        if _signatures.is_given(values[position]):
            _signatures.require_shape(job, values, position, shapes[position])
    allocations = [
        (i, _frameworks.allocator_for(first, _signatures.shape_to_allocate(job, i, shapes[i]), case.types[i]))
        for i in missing
    ]
    sizes = inferred[job.sizes] if any(size is None for size in values[job.sizes]) else []
    return case.number, sizes, allocations, sum(1 << i - job.sizes.stop for i in missing)


def remember(job: Job, values: Values, first: Any) -> Prepared:
    prepared = prepare(job, values, first)
    known = job.remembered.setdefault(type(first), {})
    if len(known) == MOST_REMEMBERED:
        known.clear()
    if all(value is None or type(value) in (int, str) for value in values[: job.sizes.stop]):
        with contextlib.suppress(AttributeError, TypeError):  # an array need have no shape, nor one with a hash
            known[job.key(*values)] = prepared
    return prepared


def launch(job: Job, values: Values, first: Any, stream: object = None) -> bool:
    """Fills in the outputs. False if a tensor requires a gradient, and so nothing was launched."""
    try:
        number, sizes, allocations, fresh = job.remembered[type(first)][job.key(*values)]
    except (AttributeError, KeyError, TypeError):
        number, sizes, allocations, fresh = remember(job, values, first)
    for position, allocate in allocations:
        values[position] = allocate(first) if stream is None else _frameworks.for_stream(allocate, first, stream)
    if job.native.launch(number, stream, fresh, sizes, values):
        return True
    for position, _ in allocations:
        values[position] = ...
    return False


def call(job: Job, stream: object, values: Values) -> Any:
    first = values[job.arrays[0]]
    if first is None or first is ...:
        first = _signatures.first_array(job, values)
    if _operators.is_traced(first):
        return _operators.call(job, stream, values)
    if "jax" in sys.modules and _xla.takes(job, first, values):
        return _xla.call(job, stream, values)
    if not launch(job, values, first, stream):
        return _operators.call(job, stream, values)
    if len(job.outputs) == 1:
        return values[job.outputs[0]]
    return _signatures.as_returned([values[position] for position in job.outputs])


def require(job: Job, **given: object) -> None:
    for name in given:
        if given[name] is MISSING:
            raise TypeError(f"{job.name}() is missing the argument '{name}'")


def describe(job: Job, named: dict[str, Any]) -> str:
    names = [job.parameters[position].name for position in job.inferred]
    if sorted(named) != sorted(names):
        raise TypeError(f"the sizes of {job.name} are: {', '.join(names)}")
    values = [named[name] for name in names]
    return str(job.native.describe(_signatures.case_of(job, values).number, *values[job.sizes]))


def connect(native: Any, namespace: str, jobs: dict[str, Job]) -> None:
    _frameworks.connect(native)
    _operators.connect(native, namespace, jobs, launch)
    _xla.jobs = jobs
