"""Each job as a call through JAX's foreign function interface. This never imports JAX."""

import functools
import sys
from typing import Any

from . import _signatures
from ._signatures import FRAMEWORK_TYPES, Job, Values

jobs: dict[str, Job] = {}


def takes(job: Job, first: Any, values: Values) -> bool:
    """Arrays that exist are written in place if the caller passes the outputs, or if the job has no shapes."""
    jax = sys.modules["jax"]
    if not isinstance(first, jax.Array):
        return False
    if any(isinstance(values[position], jax.core.Tracer) for position in job.arrays):
        return True
    return any(values[position] is ... for position in job.outputs) if job.outputs else bool(job.shaped)


@functools.cache
def target_of(native: Any) -> str:
    name = f"gridsmith_{id(native):x}"
    handler, platform = native.xla_handler()
    sys.modules["jax"].ffi.register_ffi_target(name, handler, platform=platform)
    return name


def written(job: Job, values: Values) -> list[int]:
    """The outputs, and then the inouts, which JAX returns as new arrays."""
    return [position for position in job.outputs + job.inouts if values[position] is not None]


def run(job: Job, given: Values) -> Values:
    """The handler gets the arrays that are present, in the order of the parameters, and then a workspace."""
    jax, numpy = sys.modules["jax"], sys.modules["numpy"]
    values = given.copy()
    case = _signatures.case_of(job, values)
    shapes = _signatures.require_arrays(job, case, values)
    operands = [position for position in job.operands if position in job.arrays and values[position] is not None]
    results = sorted(written(job, values))
    specified = {i: jax.ShapeDtypeStruct(values[i].shape, values[i].dtype) for i in operands}
    for position in set(results).difference(operands):
        dtype = jax.numpy.dtype(FRAMEWORK_TYPES[case.types[position]])
        if jax.dtypes.canonicalize_dtype(dtype) != dtype:
            raise TypeError(f"{job.parameters[position].name} holds {dtype}, so JAX needs jax_enable_x64")
        shape = _signatures.shape_to_allocate(job, position, shapes[position])
        specified[position] = jax.ShapeDtypeStruct(shape, dtype)
    counted = [specified[i].size if i in specified else value for i, value in enumerate(values)]
    packed, workspace = job.native.xla_pack(case.number, *counted[job.sizes.start :])
    arrays = jax.ffi.ffi_call(
        target_of(job.native),
        [*(specified[position] for position in results), jax.ShapeDtypeStruct((workspace,), "uint8")],
        input_output_aliases={operands.index(i): results.index(i) for i in results if i in operands},
        vmap_method="sequential",
    )(*(values[position] for position in operands), call=numpy.frombuffer(packed, "uint8"))
    for position, array in zip(results, arrays):
        values[position] = array
    return values


def run_with_gradients(job: Job, given: Values) -> Values:
    jax = sys.modules["jax"]
    assert job.backward
    other, links = jobs[job.backward[0]], job.backward[1]
    inputs = [position for position in job.operands if position in job.arrays and given[position] is not None]
    outputs, saved = written(job, given), _signatures.saved_positions(job)
    specified = {position: jax.ShapeDtypeStruct(given[position].shape, given[position].dtype) for position in inputs}
    _signatures.case_of(job, given)
    static = [True if position in inputs else value for position, value in enumerate(given)]

    def replaced(positions: list[int], arrays: Any) -> Values:
        known = dict(zip(positions, arrays))
        return [known.get(position, value) for position, value in enumerate(static)]

    def primal(*arrays: Any) -> list[Any]:
        values = run(job, replaced(inputs, arrays))
        return [values[position] for position in outputs]

    def forward(*primals: Any) -> tuple[list[Any], list[Any]]:
        for position, argument in zip(inputs, primals):
            if argument.perturbed and ("for", position) not in links:
                raise _signatures.no_gradient(job, position)
        values = run(job, replaced(inputs, [argument.value for argument in primals]))
        return [values[position] for position in outputs], [values[position] for position in saved]

    def backward(residuals: list[Any], gradients: list[Any]) -> tuple[Any, ...]:
        arrived = {
            position: jax.numpy.zeros(own.shape, own.dtype) if not isinstance(own, jax.Array) else own
            for position, own in zip(outputs, gradients)
            if ("of", position) in links
        }
        taken = _signatures.backward_values(job, other, replaced(saved, residuals), arrived)
        found = _signatures.input_gradients(job, run(other, taken))
        return tuple(
            found[i].reshape(specified[i].shape).astype(specified[i].dtype) if i in found else None for i in inputs
        )

    function = jax.custom_vjp(primal)
    function.defvjp(forward, backward, symbolic_zeros=True)
    return replaced(outputs, function(*(given[position] for position in inputs)))


def call(job: Job, stream: object, values: Values) -> Any:
    jax = sys.modules["jax"]
    if stream is not None:
        raise ValueError("JAX launches on its own stream; leave out stream=")
    for position, parameter in enumerate(job.parameters):
        if parameter.kind == "output" and _signatures.is_given(values[position]):
            raise TypeError(f"JAX allocates every output, so leave out {parameter.name}=")
        if position not in job.arrays and isinstance(values[position], jax.core.Tracer):
            raise TypeError(f"{parameter.name} must be a plain number, and not traced; make it a static argument")
    filled = (run_with_gradients if job.backward else run)(job, values)
    return _signatures.as_returned([filled[position] for position in job.outputs + job.inouts])
