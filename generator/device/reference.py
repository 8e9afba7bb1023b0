"""Calls a reference or an init that is written in Python. device/python.c describes each call, on standard input."""

import functools
import inspect
import json
import mmap
import os
import random
import runpy
import socket
import struct
import sys
import time
import traceback
from typing import Any, Callable

try:
    import numpy
except ImportError:
    print(f"{sys.executable} has no NumPy; install it, or name another interpreter in PYTHON", file=sys.stderr)
    sys.exit(3)

Array = numpy.ndarray[Any, Any]
Item = dict[str, Any]

FOLDER = os.getcwd()  # the script's
KINDS = {"i": "int", "u": "uint", "f": "float", "c": "complex"}
STORED = {"bf16": "uint16", "e4m3": "uint8", "e5m2": "uint8", "bool": "bool"}


def values_of_bytes(element: str) -> Array:
    """The value of each of an 8-bit type's 256 patterns."""
    bits = numpy.arange(256, dtype="uint16")
    if element == "e5m2":
        return (bits << 8).view("float16").astype("float32")
    values = ((bits & 0x80) << 8 | (bits & 0x7F) << 7).view("float16").astype("float32") * 256
    return numpy.where(bits & 0x7F == 0x7F, numpy.float32("nan"), values)


def widen(element: str, stored: Array) -> Array:
    """What NumPy lacks becomes float32, which holds it exactly."""
    if element == "bf16":
        return numpy.left_shift(stored, 16, dtype="uint32").view("float32")
    return values_of_bytes(element)[stored] if element in ("e4m3", "e5m2") else stored


def narrow(element: str, values: Array) -> Array:
    """Rounds to the nearest, and ties to even."""
    if element == "bf16":
        bits = numpy.ascontiguousarray(values, "float32").view("uint32")
        return numpy.where(numpy.isnan(values), 0x7FFF, (bits + (bits >> 16 & 1) + 0x7FFF) >> 16)
    if element not in ("e4m3", "e5m2"):
        return values
    steps = numpy.nan_to_num(values_of_bytes(element)[: 127 if element == "e4m3" else 125], posinf=65536)
    middles = (steps[1:] + steps[:-1]) / 2
    low, high = middles.searchsorted(abs(values), "left"), middles.searchsorted(abs(values), "right")
    codes = numpy.where(low % 2, high, low) | numpy.signbit(values) << 7
    return numpy.where(numpy.isnan(values), 0x7F, codes)


def view(memory: mmap.mmap, item: Item, place: str) -> Array:
    element = item["type"]
    flat = numpy.frombuffer(memory, STORED.get(element) or KINDS[element[0]] + element[1:], item["count"], item[place])
    return flat.reshape([axis["extent"] for axis in item["shape"]]) if "shape" in item else flat


def call(function: Callable[..., Any], named: dict[str, Any], in_order: list[Any]) -> Any:
    """By name if every parameter has a name that is known, and otherwise in order."""
    parameters = inspect.signature(function).parameters
    if any(parameter.kind == parameter.VAR_KEYWORD for parameter in parameters.values()):
        return function(**named)
    unknown = [name for name, taken in parameters.items() if name not in named and taken.default is taken.empty]
    if not unknown:
        return function(**{name: named[name] for name in parameters if name in named})
    if len(parameters) not in (len(in_order), len(in_order) - 1):
        sys.exit(f"its parameter '{unknown[0]}' is none of: {', '.join(named)}")
    return function(*in_order[: len(parameters)])


def by_name(returned: Any, names: list[str]) -> dict[str, Any]:
    if returned is None or isinstance(returned, dict):
        return returned or {}
    results = returned if isinstance(returned, tuple) or len(names) > 1 else (returned,)
    if len(results) != len(names):
        sys.exit(f"it returned {len(results)} values, but the outputs are: {', '.join(names)}")
    return dict(zip(names, results))


def literal(text: str) -> Any:
    try:
        return json.loads(text)
    except ValueError:
        return text


@functools.cache
def load(source: str, name: str) -> Any:
    sys.path.insert(0, os.path.dirname(os.path.abspath(source)))
    return runpy.run_path(source).get(name) or sys.exit("the file defines no function of that name")


def value_of(memory: mmap.mmap, item: Item, place: str) -> Any:
    if "value" in item or item.get("absent"):
        return item.get("value")
    return widen(item["type"], view(memory, item, place))


def store(memory: mmap.mmap, item: Item, place: str, given: Any) -> None:
    values, wanted = numpy.asarray(given), view(memory, item, place)
    if values.size != item["count"]:
        sys.exit(f"it gave {values.size} values for '{item['name']}', which has {item['count']}")
    if min(values.squeeze().ndim, wanted.ndim) > 1 and values.squeeze().shape != wanted.squeeze().shape:
        sys.exit(f"it gave the shape {values.shape} for '{item['name']}', which has {wanted.shape}")
    wanted.reshape(-1)[:] = narrow(item["type"], values.reshape(-1))


def answer(function: Callable[..., Any], request: dict[str, Any]) -> None:
    """A reference gives the outputs, and an init the inputs. Either may return them, or write them in place."""
    with open(request["file"], "r+b") as file:
        memory = mmap.mmap(file.fileno(), 0)
    place = "given" if request["is_init"] else "want"
    written = [item for item in request["items"] if item[place]]
    named = {key: literal(text) for key, text in request["function"].get("parameters", {}).items()}
    named |= {"size": request["size"], **request["size"]}
    if request["is_init"]:
        named = {"seed": request["seed"], "rng": numpy.random.default_rng(request["seed"]), **named}
        numpy.random.seed(request["seed"])
        random.seed(request["seed"])
    for item in request["items"]:
        value = value_of(memory, item, place if item[place] else "given" if item["given"] else "want")
        is_lent = isinstance(value, numpy.ndarray) and value.base is not None and not item[place]
        named[item["name"]] = value.copy() if is_lent else value
    inputs = [named[item["name"]] for item in request["items"] if item["given"]]
    results = by_name(call(function, named, [*inputs, request["size"]]), [item["name"] for item in written])
    for item in written:
        result = results.pop(item["name"], named[item["name"]])
        if not item.get("absent"):
            store(memory, item, place, result)
    if results:
        sys.exit(f"it returned '{next(iter(results))}', which is no {'input' if request['is_init'] else 'output'}")


opened: dict[str, bool] = {}  # whether each file was only read
reported: set[str] = set()


def note_file(event: str, details: tuple[Any, ...]) -> None:
    if event == "open" and isinstance(details[0], (str, bytes, os.PathLike)):
        path = os.path.abspath(os.fsdecode(details[0]))
        opened[path] = opened.get(path, True) and not details[2] & (os.O_WRONLY | os.O_RDWR)


def is_the_users(path: str, is_module: bool) -> bool:
    """What is installed, and a library's own settings or cache, differ from machine to machine."""
    homes = [sys.prefix, sys.base_prefix, "/dev", "/etc", "/proc", "/run", "/sys", "/usr", "/var/lib"]
    is_installed = any(path.startswith(f"{home}/") and not f"{FOLDER}/".startswith(f"{home}/") for home in homes)
    parts = os.path.relpath(path, FOLDER).split("/")
    is_hidden = not is_module and parts[0] == ".." and any(part[0] == "." and part != ".." for part in parts)
    is_foreign = {"site-packages", "dist-packages", "__pycache__"}.intersection(parts)
    return not (is_installed or is_hidden or is_foreign) and os.path.isfile(path)


def files_read() -> list[str]:
    """The user's modules that were imported, and files that were read, since the last call."""
    modules = {vars(module).get("__file__") for module in list(sys.modules.values()) if hasattr(module, "__dict__")}
    paths = {path for path in modules if isinstance(path, str)} | {path for path, read in opened.items() if read}
    fresh = sorted(paths - reported)
    reported.update(fresh)
    return [os.path.relpath(path, FOLDER) for path in fresh if is_the_users(os.path.abspath(path), path in modules)]


def serve() -> None:
    """A message is its length and then JSON. A call that fails ends the process."""
    channel = socket.socket(fileno=os.dup(0)).makefile("rwb")
    nothing = os.open(os.devnull, os.O_RDWR)
    os.dup2(nothing, 0)
    os.dup2(nothing, 1)
    sys.addaudithook(note_file)
    while length := channel.read(struct.calcsize("N")):
        request = json.loads(channel.read(*struct.unpack("N", length)))
        function = load(request["function"]["source"], request["function"]["name"])
        start = time.perf_counter()
        answer(function, request)
        reply = json.dumps({"reference_ms": 1e3 * (time.perf_counter() - start), "files": files_read()}).encode()
        channel.write(struct.pack("N", len(reply)) + reply)
        channel.flush()


try:
    serve()
except Exception as error:
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if not frame.filename.startswith("<")]
    sys.exit("".join(traceback.format_list(frames[-4:]) + traceback.format_exception_only(error)).rstrip())
