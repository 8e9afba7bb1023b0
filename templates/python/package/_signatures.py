"""What a job takes, and what can be worked out from the arrays of a call.

A call is a list of values: the job's axes, then its sizes, then its parameters. A size that was left out is None, and
an output that was left out is `...`. Tracers run this code too, so a size may be symbolic.
"""

from collections.abc import Callable
from types import ModuleType
from typing import Any, NamedTuple

# From a framework's name for each type, in the order of runtime/element.h.
TYPES = dict(
    zip(
        "int8 uint8 int16 uint16 int32 uint32 int64 uint64 float16 bfloat16 float32 float64"
        " float8_e4m3fn float8_e5m2 complex64 complex128 bool".split(),
        "i8 u8 i16 u16 i32 u32 i64 u64 f16 bf16 f32 f64 e4m3 e5m2 c64 c128 bool".split(),
    )
)
FRAMEWORK_TYPES = {own: theirs for theirs, own in TYPES.items()}

Shape = tuple[int, ...]
Values = list[Any]


class Parameter(NamedTuple):
    name: str
    kind: str  # "axis", "size", "scalar", "input", "output" or "inout"
    optional: bool = False
    rank: int = 0  # 0 unless the script gives a shape
    strided: bool = False


class Source(NamedTuple):
    """An array that shows the value of a size or of an axis."""

    position: int
    feature: int | str  # one of its axes, its "count" or its "type"


class Case(NamedTuple):
    """One value of each axis."""

    number: int  # in the extension module
    types: tuple[str, ...]  # of each value
    shapes: Callable[..., tuple[Shape | None, ...]]  # likewise, from the sizes; None where that is not known


class Link(NamedTuple):
    """Where a backward job gets one of its values from."""

    role: str  # the "same" as a forward value, the gradient "of" an output or "for" an input, or else "free"
    position: int = -1


class Job:
    def __init__(
        self,
        native: ModuleType,
        name: str,
        parameters: list[Parameter],
        cases: dict[tuple[str | int, ...], Case],
        sources: dict[int, list[Source]],
        defaults: dict[int, Any],
        backward: tuple[str, list[Link]] | None,
        key: Callable[..., object],
    ) -> None:
        def positions(*kinds: str) -> list[int]:
            return [i for i, parameter in enumerate(parameters) if parameter.kind in kinds]

        self.native, self.name, self.parameters, self.cases = native, name, parameters, cases
        self.sources, self.defaults, self.backward = sources, defaults, backward
        self.key = key  # of the values; equal for calls with the same sizes, shapes and types
        self.remembered: dict[type, dict[object, Any]] = {}  # by the class of the first array, and the key
        self.inferred = positions("axis", "size")
        self.sizes = slice(len(positions("axis")), len(self.inferred))
        self.operands = positions("input", "inout", "scalar")
        self.outputs = positions("output")
        self.inouts = positions("inout")
        self.arrays = positions("input", "inout") + self.outputs
        self.shaped = [i for i in self.arrays if parameters[i].rank]
        self.is_functional = bool(self.outputs and (self.shaped or backward or positions("axis")))


def type_of(array: Any) -> str:
    name = str(array.dtype).split(".")[-1]
    return TYPES.get(name, name)


def is_given(value: object) -> bool:
    return value is not None and value is not ...


def shape_of(job: Job, values: Values, position: int) -> Shape:
    parameter, shape = job.parameters[position], getattr(values[position], "shape", None)
    if shape is None:
        raise TypeError(f"{parameter.name} must be an array, not {type(values[position]).__name__}")
    if parameter.rank and len(shape) != parameter.rank:
        raise ValueError(f"{parameter.name} must have {parameter.rank} axes, but has the shape {tuple(shape)}")
    return tuple(shape)


def count_of(shape: Shape) -> int:
    count = 1
    for extent in shape:
        count *= extent
    return count


def infer(job: Job, values: Values, position: int) -> Any:
    for source in job.sources[position]:
        if is_given(values[source.position]):
            shape = shape_of(job, values, source.position)
            if isinstance(source.feature, int):
                return shape[source.feature]
            if source.feature == "count":
                return count_of(shape)
            return type_of(values[source.position])
    if position in job.defaults:
        return job.defaults[position]
    name = job.parameters[position].name
    raise TypeError(f"{job.name} needs {name}=, because no array that was passed shows it")


def case_of(job: Job, values: Values) -> Case:
    """Also fills in the sizes and the axes that were left out."""
    for position in job.inferred:
        if values[position] is None:
            values[position] = infer(job, values, position)
    key = tuple(value if isinstance(value, str) else int(value) for value in values[: job.sizes.start])
    for axis, value in enumerate(key):
        known = [other[axis] for other in job.cases]
        if value == "u16" and value not in known and "bf16" in known:  # NumPy has only its bits
            values[axis] = "bf16"
            return case_of(job, values)
        if value not in known:
            shown = [job.parameters[source.position].name for source in job.sources[axis][:1]]
            raise (TypeError if isinstance(value, str) else ValueError)(
                f"{job.parameters[axis].name}{''.join(f' (of {name})' for name in shown)} must be one of"
                f" {', '.join(map(str, dict.fromkeys(known)))}, not {value}"
            )
    if key not in job.cases:
        raise ValueError(f"{job.name} was not built for {key}")
    return job.cases[key]


def require_shape(job: Job, values: Values, position: int, wanted: Shape | None) -> None:
    given = shape_of(job, values, position)
    if wanted is not None and given != wanted:
        raise ValueError(f"{job.parameters[position].name} must have the shape {wanted}, but has {given}")


def require_arrays(job: Job, case: Case, values: Values) -> tuple[Shape | None, ...]:
    """For arrays that have no data yet, which the extension module would otherwise check. Gives all the shapes."""
    shapes = case.shapes(*values[job.sizes])
    for position in job.arrays:
        parameter, array = job.parameters[position], values[position]
        if array is ... or (array is None and parameter.optional):
            continue
        require_shape(job, values, position, shapes[position] if parameter.rank else None)
        if type_of(array) != case.types[position]:
            raise TypeError(f"{parameter.name} must hold {case.types[position]}, not {array.dtype}")
    return shapes


def shape_to_allocate(job: Job, position: int, shape: Shape | None) -> Shape:
    if shape is None:
        name = job.parameters[position].name
        raise TypeError(f"{job.name} needs {name}=, because its size depends on the variant or the GPU")
    return shape


def first_array(job: Job, values: Values) -> Any:
    """Its framework and its device are those of the call."""
    for position in job.arrays:
        if values[position] is not None and values[position] is not ...:
            return values[position]
    raise TypeError(f"{job.name} needs at least one array, to know where to run; pass an output")


def as_returned(arrays: list[Any]) -> Any:
    return tuple(arrays) if len(arrays) > 1 else arrays[0] if arrays else None


def backward_values(job: Job, other: Job, values: Values, gradients: dict[int, Any]) -> Values:
    """The call of the backward job. The gradient of an absent array is absent too."""
    assert job.backward
    call: Values = []
    for parameter, link in zip(other.parameters, job.backward[1]):
        if link.role in ("same", "of"):
            call.append(values[link.position] if link.role == "same" else gradients.get(link.position))
        elif link.role == "for" and parameter.optional and values[link.position] is None:
            call.append(None)
        else:
            call.append(... if parameter.kind == "output" else None)
    return call


def input_gradients(job: Job, call: Values) -> dict[int, Any]:
    """From a call of the backward job, once its outputs are filled in."""
    assert job.backward
    return {link.position: value for link, value in zip(job.backward[1], call) if link.role == "for"}


def saved_positions(job: Job) -> list[int]:
    """Of the arrays that the backward job reads."""
    assert job.backward
    return [link.position for link in job.backward[1] if link.role == "same" and link.position in job.arrays]


def no_gradient(job: Job, position: int) -> RuntimeError:
    name = job.parameters[position].name
    if job.backward and not any(link == ("for", position) for link in job.backward[1]):
        return RuntimeError(f"{name} requires a gradient, and {job.backward[0]} gives none for it; detach it")
    if job.backward:
        return RuntimeError(f"{name} requires a gradient, so leave the outputs for {job.name} to allocate")
    return RuntimeError(
        f"{name} requires a gradient, and this kernel has none; give its job a `backward`,"
        " or call it under torch.no_grad(), or inside a torch.autograd.Function"
    )
