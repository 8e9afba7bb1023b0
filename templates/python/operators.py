"""Each job as a PyTorch operator, which is how a tracer sees a launch. This never imports PyTorch itself."""

import importlib.abc
import importlib.util
import sys
from collections.abc import Callable
from functools import partial
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any, NamedTuple

# In the order of runtime/element.h.
TORCH_TYPES = (
    "int8 uint8 int16 uint16 int32 uint32 int64 uint64 float16 bfloat16 float32 float64"
    " float8_e4m3fn float8_e5m2 complex64 complex128 bool"
).split()


class Job(NamedTuple):
    number: int
    sizes: list[str]
    schema: str
    unsigned: list[int]  # the positions of u64 scalars, which an operator's int holds as their bits


def never(array: object) -> bool:
    return False


is_traced: Callable[[object], bool] = never
operators: dict[str, Any] = {}
libraries: list[object] = []  # an operator lasts as long as its library does


def signed(value: int) -> int:
    if not 0 <= value < 2**64:
        raise ValueError("a scalar does not fit u64")
    return value - 2**64 if value >= 2**63 else value


def call(name: str, stream: object, *arguments: Any) -> None:
    if stream is not None:
        raise ValueError("while PyTorch traces, a launch goes to the current stream; leave out stream=")
    operators[name](*arguments)


def launch(native: ModuleType, job: Job, *arguments: Any) -> None:
    values = [value % 2**64 if i in job.unsigned else value for i, value in enumerate(arguments)]
    native.launch(job.number, None, *values)


def wants_gradient(torch: Any, tensor: Any) -> bool:
    backward = torch.is_grad_enabled() and tensor.requires_grad
    return bool(backward or torch.autograd.forward_ad.unpack_dual(tensor).tangent is not None)


def refuse_gradients(operator: Any, *arguments: Any) -> None:
    """Autograd would otherwise pass over the kernel, and leave that path out of every gradient."""
    torch = sys.modules["torch"]
    for parameter, value in zip(operator._schema.arguments, arguments):
        if isinstance(value, torch.Tensor) and wants_gradient(torch, value):
            raise RuntimeError(
                f"{parameter.name} requires a gradient, and this kernel has none;"
                " call it under torch.no_grad(), or inside a torch.autograd.Function"
            )
    with torch._C._AutoDispatchBelowAutograd():
        operator(*arguments)


def tracing_test(torch: Any) -> Callable[[object], bool]:
    """A tracer or forward differentiation is at work, or the first array is a tensor that sees its operators."""
    tensor, plain = torch.Tensor, torch.Tensor.__torch_dispatch__
    is_compiling, jit_state = torch.compiler.is_compiling, torch._C._get_tracing_state
    forward = torch.autograd.forward_ad
    is_in_mode = importlib.import_module("torch.utils._python_dispatch").is_in_torch_dispatch_mode

    def test(array: Any) -> bool:
        if is_compiling():
            return True
        if is_in_mode() or jit_state() or forward._current_level >= 0:
            return isinstance(array, tensor)
        return type(array) is not tensor and getattr(type(array), "__torch_dispatch__", plain) is not plain

    return test


def join_torch(native: ModuleType, namespace: str, jobs: dict[str, Job]) -> None:
    global is_traced
    torch = sys.modules["torch"]
    native.use_torch(
        torch.Tensor,
        tuple(getattr(torch, name, None) for name in TORCH_TYPES),
        getattr(torch._C, "_cuda_getCurrentRawStream", lambda device: torch.cuda.current_stream(device).cuda_stream),
        torch.is_grad_enabled,
        torch.autograd.graph.increment_version,
    )
    while any(hasattr(getattr(torch.ops, namespace), name) for name in jobs):
        namespace += "_"  # another copy of this package has the name
    library = torch.library.Library(namespace, "FRAGMENT")
    for name, job in jobs.items():
        library.define(name + job.schema)
        operators[name] = getattr(getattr(torch.ops, namespace), name).default
        library.impl(name, partial(launch, native, job), "CompositeExplicitAutograd")
        library.impl(name, partial(refuse_gradients, operators[name]), "Autograd")
        torch.library.register_fake(f"{namespace}::{name}", lambda *arguments: None, lib=library)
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


def connect(native: ModuleType, namespace: str, jobs: dict[str, Job]) -> None:
    if "torch" in sys.modules:
        join_torch(native, namespace, jobs)
    else:
        sys.meta_path.insert(0, AfterTorch(partial(join_torch, native, namespace, jobs)))
