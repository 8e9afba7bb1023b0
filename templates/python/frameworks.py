"""What the extension module needs to know of each framework. None is imported before its user does."""

import importlib.abc
import importlib.util
import sys
from collections.abc import Callable
from functools import partial
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any, Protocol

LEGACY_STREAM = 1  # as DLPack names the default stream

# In the order of runtime/element.h.
TORCH_TYPES = (
    "int8 uint8 int16 uint16 int32 uint32 int64 uint64 float16 bfloat16 float32 float64"
    " float8_e4m3fn float8_e5m2 complex64 complex128 bool"
).split()

Jobs = dict[str, tuple[int, list[str], str]]


class Array(Protocol):
    """Any contiguous array that speaks DLPack."""

    def __dlpack_device__(self) -> Any: ...


def home_of(array: object) -> str:
    return next(
        (home for kind in type(array).__mro__ if (home := kind.__module__.split(".")[0]) in ("torch", "cupy")), ""
    )


def stream_for(array: Any, given: Any) -> int | None:
    """None if the array's framework has no current stream. The launch is then waited for."""
    if given is None:
        if home_of(array) != "cupy":
            return None
        with array.device:
            return int(sys.modules["cupy"].cuda.get_current_stream().ptr)
    handle = getattr(given, "cuda_stream", getattr(given, "ptr", given))
    if not isinstance(handle, int):
        raise TypeError(f"stream must be a CUDA stream or its handle, not {type(given).__name__}")
    return handle


def borrow(array: Any, name: str, stream: int | None) -> object:
    """A DLPack capsule. Work that is still making the array comes before the stream's next."""
    if not hasattr(array, "__dlpack__"):
        raise TypeError(f"{name} must be an array that speaks DLPack, not {type(array).__name__}")
    is_on_gpu = array.__dlpack_device__()[0] != 1
    export = partial(array.__dlpack__, stream=(stream or LEGACY_STREAM) if is_on_gpu else None)
    try:
        try:
            return export(max_version=(1, 0))
        except TypeError:
            return export()
    except BufferError as error:
        raise TypeError(f"{name} cannot be shared: {error}") from None


def scratch(array: Any, size: int, stream: int) -> tuple[object, int] | None:
    """An owner and an address, from the framework's own pool, which keeps it until the stream is done."""
    if home_of(array) == "torch":
        torch = sys.modules["torch"]
        if stream == torch.cuda.current_stream(array.device).cuda_stream:
            owner = torch.empty(size, dtype=torch.uint8, device=array.device)
            return owner, owner.data_ptr()
    if home_of(array) == "cupy" and stream == stream_for(array, None):
        with array.device:
            owner = sys.modules["cupy"].cuda.alloc(size)
        return owner, owner.ptr
    return None


def never() -> bool:
    return False


is_tracing: Callable[[], bool] = never
torch_operators: Any = None
libraries: list[object] = []  # an operator lasts as long as its library does


def operator(namespace: str, name: str, stream: object) -> Any:
    if stream is not None:
        raise ValueError("under torch.compile a launch goes to the current stream; leave out stream=")
    return getattr(getattr(torch_operators, namespace), name)


def join_torch(native: ModuleType, namespace: str, jobs: Jobs) -> None:
    global is_tracing, torch_operators
    torch = sys.modules["torch"]
    types = tuple(getattr(torch, name, None) for name in TORCH_TYPES)
    raw_stream = getattr(torch._C, "_cuda_getCurrentRawStream", None)
    native.use_torch(torch.Tensor, types, raw_stream or (lambda device: torch.cuda.current_stream(device).cuda_stream))
    library = torch.library.Library(namespace, "FRAGMENT")
    for name, (number, _, schema) in jobs.items():
        library.define(name + schema)
        library.impl(name, partial(native.launch, number, None), "CompositeExplicitAutograd")
        torch.library.register_fake(f"{namespace}::{name}", lambda *arguments: None, lib=library)
    libraries.append(library)
    is_tracing, torch_operators = torch.compiler.is_compiling, torch.ops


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


def connect(native: ModuleType, namespace: str, jobs: Jobs) -> None:
    native.use_helpers(stream_for, borrow, scratch)
    if "torch" in sys.modules:
        join_torch(native, namespace, jobs)
    else:
        sys.meta_path.insert(0, AfterTorch(partial(join_torch, native, namespace, jobs)))
