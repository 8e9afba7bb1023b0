"""What the extension module needs to know of each framework. None is imported before its user does."""

import contextlib
import sys
from collections.abc import Callable
from functools import partial
from types import ModuleType
from typing import Any, Protocol

from ._signatures import FRAMEWORK_TYPES

LEGACY_STREAM = 1  # as DLPack names the default stream


class Array(Protocol):
    """Any array that speaks DLPack."""

    def __dlpack_device__(self) -> Any: ...


def home_of(array: object) -> str:
    homes = (kind.__module__.split(".")[0] for kind in type(array).__mro__)
    return next((home for home in homes if home in ("torch", "cupy", "numpy")), "")


Allocator = Callable[[Any], Any]


def allocator_for(first: Any, shape: tuple[int, ...], element: str) -> Allocator:
    """Gives an array in the framework of one like `first`, and on its device."""
    home, name = home_of(first), FRAMEWORK_TYPES[element]
    if not home:
        raise TypeError(f"outputs cannot be allocated beside a {type(first).__name__}; pass them by name")
    module = sys.modules[home]
    if home == "torch":
        dtype, empty_like = getattr(module, name), module.empty_like  # which takes half the time of the others
        alike = first.shape == shape and first.dtype == dtype
        return lambda like: empty_like(like) if alike and like.is_contiguous() else like.new_empty(shape, dtype=dtype)
    bits = {"bf16": "uint16", "e4m3": "uint8", "e5m2": "uint8"}.get(element)
    dtype = first.dtype if first.dtype.name == name else bits or name

    def allocate(like: Any) -> Any:
        with like.device if home == "cupy" else contextlib.nullcontext():
            return module.empty(shape, dtype)

    return allocate


def for_stream(allocate: Allocator, first: Any, stream: object) -> Any:
    """A framework's pool gives out memory that is free on its current stream alone."""
    if home_of(first) == "numpy" or getattr(first, "is_cpu", False):
        return allocate(first)
    cuda, handle = sys.modules[home_of(first)].cuda, stream_for(first, stream)
    if home_of(first) == "cupy":
        with first.device, cuda.ExternalStream(handle):
            return allocate(first)
    with cuda.stream(cuda.ExternalStream(handle, first.device) if handle else cuda.default_stream(first.device)):
        return allocate(first)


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


def has_rows(array: Any) -> bool:
    return sum(int(extent) > 1 for extent in getattr(array, "shape", ())) > 1


def truth(value: Any) -> object:
    """A framework's own true or false is no integer to Python."""
    return bool(value) if str(getattr(value, "dtype", "")).endswith("bool") else value


def connect(native: ModuleType) -> None:
    native.use_helpers(stream_for, borrow, scratch, has_rows, truth)
