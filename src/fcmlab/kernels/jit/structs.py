"""Objects that Python and compiled code share, with the same fields and methods on both sides.

To compiled code a struct is one pointer to a row of 64-bit words, and its arrays are borrowed from
the Python object. So passing it or reading a field counts no references, unlike numba's own
structs, and making one compiles nothing.
"""

import array
import ctypes
import inspect
import struct as binary
from collections.abc import Callable
from functools import wraps
from types import FunctionType
from typing import Any, ClassVar, Self, get_type_hints

import numpy as np
from llvmlite import ir
from numba import types
from numba.core.typing.templates import AttributeTemplate, infer_getattr
from numba.extending import (
    NativeValue,
    lower_getattr_generic,
    models,
    overload_attribute,
    overload_method,
    register_model,
    unbox,
)
from numpy.typing import NDArray

from fcmlab.kernels.jit.compiling import INNER_OPTIONS, Compiled, numba_type

WORD = ir.IntType(64)


class Struct:
    """Base class of objects whose fields, methods and properties compiled code can use.

    A subclass declares its fields by annotations, and is built with `of`. Python sees all fields.
    Those with a numba type are shared with compiled code and cannot be rebound, so a number that
    changes is kept in an array. Called from Python, a method runs as machine code if it is marked
    `compiled`, and as plain Python otherwise.
    """

    _numba_type_: ClassVar[Any]
    _fields: ClassVar[dict[str, Any]]
    _arrays: ClassVar[dict[str, tuple[np.dtype[Any], int]]]  # each array field's dtype and ndim
    _layout: ClassVar[binary.Struct]  # packs the fields into words
    _Kind: ClassVar[type]
    _words: Any
    address: int

    def __init_subclass__(cls) -> None:
        """Give the subclass a numba type of its own, and register its fields and methods."""
        hints = get_type_hints(cls, include_extras=True)
        kinds = {name: numba_type(hints[name]) for name in cls.__annotations__}
        cls._fields = {name: kind for name, kind in kinds.items() if kind}
        cls._arrays = {
            name: (np.dtype(kind.dtype.name), kind.ndim)
            for name, kind in cls._fields.items()
            if isinstance(kind, types.Array)
        }
        cls._layout = binary.Struct("".join(map(_format_code, cls._fields.values())))
        # numba's cache pickles types, and finds their classes again by these names.
        names = {"__module__": cls.__module__, "__qualname__": f"{cls.__name__}._Kind"}
        cls._Kind = type(cls.__name__, (types.Type,), names)
        cls._numba_type_ = cls._Kind(cls.__name__)
        _register_type(cls._Kind, cls._fields)
        for name, member in vars(cls).items():
            if isinstance(member, property):
                _register_member(overload_attribute, cls._Kind, name, member.fget)
            elif isinstance(member, Compiled | FunctionType) and not name.startswith("__"):
                _register_member(overload_method, cls._Kind, name, inspect.unwrap(member))

    @classmethod
    def of(cls, **fields: Any) -> Self:
        """Build a struct from its fields. Arrays are shared, not copied.

        An array that is not C-contiguous, or not of the annotated dtype and rank, is a TypeError.
        """
        values = []
        for name in cls._fields:
            value = fields[name]
            if name in cls._arrays:
                if (value.dtype, value.ndim) != cls._arrays[name] or not value.flags.c_contiguous:
                    found = f"{value.dtype} of shape {value.shape}"
                    raise TypeError(f"expected {cls._fields[name]}; got {found}")
                values.append(address_of(value))
                values += value.shape
            else:
                values.append(value.address if isinstance(value, Struct) else value)
        words = array.array("q", cls._layout.pack(*values))
        struct = cls()
        vars(struct).update(fields, _words=words, address=words.buffer_info()[0])
        return struct

    def __setattr__(self, name: str, value: Any) -> None:
        """Refuse to rebind a shared field: compiled code would go on using the freed array."""
        if name in self._fields and value is not getattr(self, name):
            raise AttributeError(f"{type(self).__name__}.{name} cannot be replaced")
        vars(self)[name] = value

    def __reduce__(self) -> Any:
        """Refuse to be pickled or copied, as the struct holds raw addresses."""
        raise TypeError(f"a {type(self).__name__} lives in one process, and cannot be copied")


def address_of(values: NDArray[Any]) -> int:
    """The memory address of the first element of a contiguous array."""
    try:
        return ctypes.addressof(ctypes.c_char.from_buffer(values))  # type: ignore[arg-type]
    except (TypeError, ValueError):  # read-only or empty
        return values.ctypes.data  # works for any array, but takes several times as long


def _format_code(kind: Any) -> str:
    """The format, for Python's `struct` module, of a field of this numba type, in 64-bit words.

    An array is its address and then its shape, and a nested `Struct` is its address.
    """
    if isinstance(kind, types.Array):
        return "q" * (1 + int(kind.ndim))
    if kind == types.boolean:
        return "?7x"
    return "d" if kind == types.float64 else "q"


def _register_type(kind: type, fields: dict[str, Any]) -> None:
    """Tell numba how to take a struct of type `kind` from Python, and how to read its fields.

    `fields` has the numba type of each field, in the order of the words.
    """
    offsets = {}
    size = 0
    for name, field in fields.items():
        offsets[name] = size
        size += 1 + getattr(field, "ndim", 0)

    register_model(kind)(lambda manager, struct: models.PrimitiveModel(manager, struct, WORD))

    @infer_getattr
    class Fields(AttributeTemplate):  # type: ignore[misc]
        """Tells numba's type inference the type of each field."""

        key = kind

        def generic_resolve(self, _: Any, name: str) -> Any:
            return fields.get(name)

    def read(context: Any, builder: Any, _: Any, address: Any, name: str) -> Any:
        """Emit code that reads the field `name`."""
        return _read_field(context, builder, address, offsets[name], fields[name])

    def unbox_address(_: Any, struct: Any, api: Any) -> Any:
        """Emit code that converts a Python struct to its compiled form, which is its `address`."""
        number = api.pyapi.object_getattr_string(struct, "address")
        address = api.pyapi.long_as_longlong(number)
        api.pyapi.decref(number)
        return NativeValue(address)

    lower_getattr_generic(kind)(read)
    unbox(kind)(unbox_address)


def _read_field(context: Any, builder: Any, address: Any, offset: int, kind: Any) -> Any:
    """Emit code that reads a field of type `kind` from the struct at `address`.

    The field starts at word number `offset`, and is laid out as `_format_code` says.
    """

    def word(index: int) -> Any:
        """Emit a load of the field's word number `index`, marked as never changing."""
        words = builder.inttoptr(address, WORD.as_pointer())
        value = builder.load(builder.gep(words, [WORD(offset + index)]))
        value.set_metadata("invariant.load", builder.module.add_metadata([]))
        return value

    if kind == types.boolean:
        return builder.trunc(word(0), ir.IntType(1))
    if not isinstance(kind, types.Array):
        return builder.bitcast(word(0), context.get_value_type(kind))
    view = context.make_array(kind)(context, builder)
    shape = [word(1 + axis) for axis in range(kind.ndim)]
    strides = [WORD(kind.dtype.bitwidth // 8)]
    for length in shape[:0:-1]:
        strides.insert(0, builder.mul(strides[0], length))
    data = builder.inttoptr(word(0), view.data.type)
    layout = {"shape": shape, "strides": strides, "itemsize": strides[-1]}
    context.populate_array(view, data=data, meminfo=None, **layout)
    return view._getvalue()


def _register_member(overload: Any, kind: type, name: str, function: Any) -> None:
    """Register `function` as the method or property `name` of the numba type `kind`.

    `overload` is numba's `overload_method` or `overload_attribute`.
    """

    @wraps(function)
    def typer(*arguments: Any, **named: Any) -> Callable[..., Any]:
        """Give numba `function` as the implementation, whatever the types of the arguments."""
        return function  # type: ignore[no-any-return]

    options = getattr(function, "options", INNER_OPTIONS)
    overload(kind, name, jit_options=options, strict=False)(typer)
