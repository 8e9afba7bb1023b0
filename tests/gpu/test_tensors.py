"""The end-to-end tests of shapes and strides, on a GPU."""

from tests.e2e import test_tensors


class Calls(test_tensors.Calls):
    device = "cuda"


class Checks(test_tensors.Checks):
    device = "cuda"


class PythonInit(test_tensors.PythonInit):
    device = "cuda"
