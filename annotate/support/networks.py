"""Opens ONNX networks. onnxruntime is imported late, because that is slow and some commands do without it."""

from collections.abc import Iterator
from contextlib import contextmanager
from types import ModuleType
from typing import Any

from annotate.support.errors import InputError

_LOG_ONLY_FATAL_ERRORS = 4  # the others reach us as exceptions


def open_network(network: bytes) -> Any:
    """A session that runs on the calling thread alone, so that each core can have a job of its own."""
    onnxruntime = _import_onnxruntime()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = _LOG_ONLY_FATAL_ERRORS
    # The fallback would print to stdout, and then try the same processor again.
    return onnxruntime.InferenceSession(network, options, providers=["CPUExecutionProvider"], enable_fallback=False)


@contextmanager
def trying_network() -> Iterator[None]:
    """Turn what onnxruntime raises for a network that it cannot read or run into a `ValueError`."""
    native = _import_onnxruntime().capi.onnxruntime_pybind11_state
    try:
        yield
    except (  # its own errors share no base class
        native.Fail,
        native.InvalidArgument,
        native.InvalidGraph,
        native.InvalidProtobuf,
        native.NoModel,
        native.NotImplemented,
        native.RuntimeException,
        RuntimeError,  # a failed check in its C++ code
        ValueError,  # an input of another name, or a name that is not text
    ) as error:
        raise ValueError("the network does not run") from error


def _import_onnxruntime() -> ModuleType:
    try:
        from annotate.support.quiet_onnxruntime import onnxruntime
    except ImportError as error:
        is_absent = isinstance(error, ModuleNotFoundError) and error.name == "onnxruntime"
        if is_absent:
            advice = "is missing; install it with: pip install onnxruntime"
        else:
            cause = str(error).strip().partition("\n")[0]
            advice = f"does not load ({cause}); repair it with: pip install --force-reinstall onnxruntime"
        raise InputError(f"this model needs onnxruntime, which {advice}") from error
    return onnxruntime
