"""Each job as two PyTorch operators, which is how a tracer and autograd see a launch. This never imports PyTorch.

One writes into outputs that it is given, and one returns new ones. Only that has gradients.
"""

import importlib.abc
import importlib.util
import sys
from collections.abc import Callable
from functools import partial
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

from . import _signatures
from ._signatures import FRAMEWORK_TYPES, Job, Values

Launch = Callable[[Job, Values, Any], bool]


def never(array: object) -> bool:
    return False


is_traced: Callable[[object], bool] = never
writing: dict[str, Any] = {}
returning: dict[str, Any] = {}
libraries: list[object] = []  # an operator lasts as long as its library does


def type_at(job: Job, position: int) -> str:
    return next(iter(job.cases.values())).types[position]


def schema_of(job: Job, position: int) -> str:
    parameter, element = job.parameters[position], type_at(job, position)
    if parameter.kind == "axis":
        return "str" if isinstance(next(iter(job.cases))[position], str) else "int"
    if parameter.kind in ("size", "scalar"):
        whole = "SymInt" if parameter.kind == "size" else "int"
        return "bool" if element == "bool" else whole if element[0] in "iu" else "float"
    return f"Tensor{'' if parameter.kind == 'input' else f'(a{position}!)'}{'?' if parameter.optional else ''}"


def optional_outputs(job: Job) -> list[int]:
    return [position for position in job.outputs if job.parameters[position].optional]


def schemas_of(job: Job) -> tuple[str, str]:
    typed = [f"{schema_of(job, i)} {parameter.name}" for i, parameter in enumerate(job.parameters)]
    operands = [typed[i] for i in job.operands]
    operands += [f"{schema_of(job, i)}? {job.parameters[i].name}=None" for i in job.inferred]
    operands += [f"bool with_{job.parameters[i].name}=True" for i in optional_outputs(job)]
    results = "Tensor" if len(job.outputs) == 1 else f"({', '.join('Tensor' for _ in job.outputs)})"
    return f"({', '.join(typed)}) -> ()", f"({', '.join(operands)}) -> {results}"


def to_operand(job: Job, position: int, value: Any) -> Any:
    """An operator's int holds a u64 as its bits."""
    if job.parameters[position].kind != "scalar" or type_at(job, position) != "u64":
        return value
    if not 0 <= value < 2**64:
        raise ValueError(f"{job.parameters[position].name} does not fit u64")
    return value - 2**64 if value >= 2**63 else value


def from_operands(job: Job, positions: list[int], operands: tuple[Any, ...]) -> Values:
    values: Values = [... if parameter.kind == "output" else None for parameter in job.parameters]
    for position, value in zip(positions, operands):
        is_unsigned = job.parameters[position].kind == "scalar" and type_at(job, position) == "u64"
        values[position] = value % 2**64 if is_unsigned else value
    return values


def values_to_return(job: Job, operands: tuple[Any, ...]) -> Values:
    positions = job.operands + job.inferred
    values = from_operands(job, positions, operands)
    for position, is_wanted in zip(optional_outputs(job), operands[len(positions) :]):
        values[position] = ... if is_wanted else None
    return values


def allocate(job: Job, values: Values) -> None:
    """Works on tensors that have no data."""
    case = _signatures.case_of(job, values)
    first, shapes = _signatures.first_array(job, values), _signatures.require_arrays(job, case, values)
    for position in job.outputs:
        if values[position] is ...:
            dtype = getattr(sys.modules["torch"], FRAMEWORK_TYPES[case.types[position]])
            values[position] = first.new_empty(
                _signatures.shape_to_allocate(job, position, shapes[position]), dtype=dtype
            )


def fill_outputs(job: Job, values: Values) -> None:
    if any(_signatures.is_given(values[position]) for position in job.outputs) or not job.outputs:
        allocate(job, values)
        writing[job.name](*[to_operand(job, position, value) for position, value in enumerate(values)])
        return
    results = returning[job.name](
        *[to_operand(job, position, values[position]) for position in job.operands + job.inferred],
        *[values[position] is ... for position in optional_outputs(job)],
    )
    for position, result in zip(job.outputs, results if len(job.outputs) > 1 else [results]):
        values[position] = result if values[position] is ... else None


def call(job: Job, stream: object, values: Values) -> Any:
    if stream is not None:
        raise ValueError("while PyTorch traces or records, a launch goes to the current stream; leave out stream=")
    fill_outputs(job, values)
    return _signatures.as_returned([values[position] for position in job.outputs])


def run_writing(job: Job, launch: Launch, *operands: Any) -> None:
    values = from_operands(job, list(range(len(job.parameters))), operands)
    with sys.modules["torch"].no_grad():
        launch(job, values, _signatures.first_array(job, values))


def run_returning(job: Job, launch: Launch | None, *operands: Any) -> Any:
    """With no `launch` it only allocates. An output that is not wanted is returned empty."""
    values = values_to_return(job, operands)
    first = _signatures.first_array(job, values)
    if launch:
        with sys.modules["torch"].no_grad():
            launch(job, values, first)
    else:
        allocate(job, values)
    return _signatures.as_returned([first.new_empty(0) if values[i] is None else values[i] for i in job.outputs])


def below_autograd(operator: Any, *operands: Any) -> Any:
    with sys.modules["torch"]._C._AutoDispatchBelowAutograd():
        return operator(*operands)


def wanting_gradients(job: Job, values: Values) -> list[int]:
    torch = sys.modules["torch"]
    tensors = [position for position in job.arrays if _signatures.is_given(values[position])]
    for position in tensors:
        if torch.autograd.forward_ad.unpack_dual(values[position]).tangent is not None:
            raise RuntimeError(f"{job.parameters[position].name} requires a gradient in forward mode, and has none")
    return [position for position in tensors if torch.is_grad_enabled() and values[position].requires_grad]


def record_writing(job: Job, *operands: Any) -> None:
    """Autograd would otherwise pass over the kernel, and leave that path out of every gradient."""
    for position in wanting_gradients(job, list(operands)):
        raise _signatures.no_gradient(job, position)
    below_autograd(writing[job.name], *operands)


def record_returning(job: Job, function: Any, *operands: Any) -> Any:
    wanting = wanting_gradients(job, values_to_return(job, operands))
    for position in wanting:
        if not job.backward or ("for", position) not in job.backward[1]:
            raise _signatures.no_gradient(job, position)
    return function.apply(*operands) if wanting else below_autograd(returning[job.name], *operands)


def as_taken(tensor: Any, may_be_strided: bool) -> Any:
    """A gradient may arrive as any view, such as the expanded one that a sum gives."""
    if may_be_strided or (tensor.is_contiguous() and tensor.storage_offset() == 0):
        return tensor
    return tensor.clone(memory_format=sys.modules["torch"].contiguous_format)


def autograd_function(job: Job, other: Job) -> Any:
    saved = _signatures.saved_positions(job)
    links = job.backward[1] if job.backward else []

    def forward(context: Any, *operands: Any) -> Any:
        results = below_autograd(returning[job.name], *operands)
        values = values_to_return(job, operands)
        _signatures.case_of(job, values)
        for position, result in zip(job.outputs, results if len(job.outputs) > 1 else [results]):
            values[position] = result if values[position] is ... else None
            if ("of", position) not in links:
                context.mark_non_differentiable(result)
        context.save_for_backward(*[values[position] for position in saved])
        context.shapes = {i: values[i].shape for i in job.arrays if values[i] is not None}
        context.values = [True if i in context.shapes else value for i, value in enumerate(values)]
        return results

    def backward(context: Any, *gradients: Any) -> tuple[Any, ...]:
        values = context.values.copy()
        for position, tensor in zip(saved, context.saved_tensors):
            values[position] = tensor
        arrived = {i: gradient for i, gradient in zip(job.outputs, gradients) if i in context.shapes}
        taken = _signatures.backward_values(job, other, values, arrived)
        for i in other.arrays:
            if _signatures.is_given(taken[i]):
                taken[i] = as_taken(taken[i], other.parameters[i].strided and links[i].role == "same")
        fill_outputs(other, taken)
        found = _signatures.input_gradients(job, taken)
        shaped = {i: found[i].reshape(shape) for i, shape in context.shapes.items() if i in found}
        results = [shaped.get(i) for i in job.operands]
        return (*results, *[None] * (len(context.needs_input_grad) - len(results)))

    methods = {"forward": staticmethod(forward), "backward": staticmethod(backward)}
    return type(job.name, (sys.modules["torch"].autograd.Function,), methods)


def tracing_test(torch: Any) -> Callable[[object], bool]:
    """A tracer or forward differentiation is at work, or the first array is a tensor that sees its operators."""
    tensor, plain = torch.Tensor, torch.Tensor.__torch_dispatch__
    is_compiling, jit_state = torch.compiler.is_dynamo_compiling, torch._C._get_tracing_state
    forward = torch.autograd.forward_ad
    is_in_mode = importlib.import_module("torch.utils._python_dispatch").is_in_torch_dispatch_mode

    def test(array: Any) -> bool:
        if is_compiling():
            return True
        if is_in_mode() or jit_state() or forward._current_level >= 0:
            return isinstance(array, tensor)
        return type(array) is not tensor and getattr(type(array), "__torch_dispatch__", plain) is not plain

    return test


def define(library: Any, name: str, schema: str, run: Any, fake: Any, record: Any) -> Any:
    torch = sys.modules["torch"]
    library.define(name + schema, tags=(torch.Tag.pt2_compliant_tag,))
    library.impl(name, run, "CompositeExplicitAutograd")
    library.impl(name, record, "Autograd")
    torch.library.register_fake(f"{library.ns}::{name}", fake, lib=library)
    return getattr(getattr(torch.ops, library.ns), name).default


def join_torch(native: ModuleType, namespace: str, jobs: dict[str, Job], launch: Launch) -> None:
    global is_traced
    torch = sys.modules["torch"]
    native.use_torch(
        torch.Tensor,
        tuple(getattr(torch, name, None) for name in _signatures.TYPES),
        getattr(torch._C, "_cuda_getCurrentRawStream", lambda device: torch.cuda.current_stream(device).cuda_stream),
        torch.is_grad_enabled,
        torch.autograd.graph.increment_version,
    )
    while any(hasattr(getattr(torch.ops, namespace), name) for name in jobs):
        namespace += "_"  # another copy of this package has the name
    library = torch.library.Library(namespace, "FRAGMENT")
    for name, job in jobs.items():
        to_write, to_return = schemas_of(job)
        function = autograd_function(job, jobs[job.backward[0]]) if job.backward else None
        writing[name] = define(
            library,
            name + "__into" * job.is_functional,
            to_write,
            partial(run_writing, job, launch),
            lambda *operands: None,
            partial(record_writing, job),
        )
        if job.outputs:
            returning[name] = define(
                library,
                name + "__new" * (not job.is_functional),
                to_return,
                partial(run_returning, job, launch),
                partial(run_returning, job, None),
                partial(record_returning, job, function),
            )
    libraries.append(library)
    is_traced = tracing_test(torch)


class AfterTorch(importlib.abc.MetaPathFinder):
    """Operators must exist before torch.compile meets them, whichever package is imported first."""

    def __init__(self, then: Callable[[], None]) -> None:
        self.then = then
        self.is_asking = False

    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        if name != "torch" or self.is_asking:
            return None
        self.is_asking = True
        spec = importlib.util.find_spec(name)
        self.is_asking = False
        if spec and spec.loader:
            execute = spec.loader.exec_module

            def execute_and_join(module: ModuleType) -> None:
                execute(module)
                sys.meta_path.remove(self)
                self.then()

            setattr(spec.loader, "exec_module", execute_and_join)
        return spec


def connect(native: ModuleType, namespace: str, jobs: dict[str, Job], launch: Launch) -> None:
    join = partial(join_torch, native, namespace, jobs, launch)
    if "torch" in sys.modules:
        join()
    else:
        sys.meta_path.insert(0, AfterTorch(join))
