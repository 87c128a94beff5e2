"""A SIMD vector type for numba, which supports the arithmetic of a scalar.

numba's auto-vectorizer fails on `exp`, on argmax and on long formulas, and every float literal promotes
float32 to float64. With this type, a formula is written once as plain arithmetic, and runs on all lanes at
the precision of its input. Each elementwise function also has a NumPy body, so formulas run on arrays too.
"""

import operator
from collections.abc import Callable
from itertools import product
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.codegen import get_host_cpu_features
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import intrinsic, lower_builtin, models, register_model

Vector = Any  # A SIMD vector inside a compiled loop, and an array or a scalar outside.

# A vector spans four registers, whose independent instructions hide each other's latency.
_VECTOR_BYTES = 4 * (64 if "+avx512f" in get_host_cpu_features() else 32)
_ALLOW_FMA = ("contract",)  # The LLVM flag that permits fused multiply-add.


def get_lane_count(dtype: Any) -> int:
    """Return the number of elements in a vector of `dtype`."""
    return _VECTOR_BYTES // np.dtype(dtype).itemsize


class _VectorType(types.Type):
    """The numba type of a vector of `dtype` or, with `is_mask`, of a comparison between two such vectors."""

    def __init__(self, dtype: Any, is_mask: bool = False) -> None:
        self.dtype = dtype
        self.count = get_lane_count(dtype.name)
        element = ir.IntType(1) if is_mask else ir.FloatType() if dtype.bitwidth == 32 else ir.DoubleType()
        self.llvm_type = ir.VectorType(element, self.count)
        super().__init__(name=f"{'Mask' if is_mask else 'Vector'}({dtype}x{self.count})")


@register_model(_VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector_type: _VectorType) -> None:
        super().__init__(manager, vector_type, vector_type.llvm_type)


def _emit_broadcast(context: Any, builder: Any, value: Any, value_type: Any, dtype: Any) -> Any:
    """Return a vector `value` unchanged, or a vector of `dtype` with the scalar `value` in every lane."""
    if isinstance(value_type, _VectorType):
        return value
    llvm_type, int32 = _VectorType(dtype).llvm_type, ir.IntType(32)
    undefined = llvm_type(ir.Undefined)
    first = builder.insert_element(undefined, context.cast(builder, value, value_type, dtype), int32(0))
    return builder.shuffle_vector(first, undefined, ir.VectorType(int32, llvm_type.count)(None))


def _emit_call(builder: Any, name: str, x: Any, flags: tuple[str, ...] = ()) -> Any:
    """Call the LLVM intrinsic `name` on the vector `x`. A reduction returns a scalar."""
    signature = ir.FunctionType(x.type.element if name.startswith("vector.reduce") else x.type, [x.type])
    suffix = f"v{x.type.count}{x.type.element.intrinsic_name}"
    function = cgutils.get_or_insert_function(builder.module, signature, f"llvm.{name}.{suffix}")
    return builder.call(function, [x], fastmath=flags)


def _register_op(function: Any, arity: int, emit: Callable[..., Any], result: Any = _VectorType) -> None:
    """Implement `function` in numba for any mix of vector and scalar arguments.

    `emit(builder, *vectors)` generates the LLVM IR, and `result` is the return type, or a function that
    maps the vectors' dtype to it.
    """

    def find_dtype(arg_types: Any) -> Any:
        return next((arg_type.dtype for arg_type in arg_types if isinstance(arg_type, _VectorType)), None)

    class Template(AbstractTemplate):
        key = function

        def generic(self, arg_types: Any, keyword_types: Any) -> Any:
            dtype = find_dtype(arg_types)
            return dtype and (result if isinstance(result, types.Type) else result(dtype))(*arg_types)

    def lower_call(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        dtype, typed_args = find_dtype(signature.args), zip(args, signature.args, strict=True)
        return emit(builder, *(_emit_broadcast(context, builder, *pair, dtype) for pair in typed_args))

    infer_global(function, types.Function(Template))
    for arg_types in product([_VectorType, types.Number], repeat=arity):
        if _VectorType in arg_types:
            lower_builtin(function, *arg_types)(lower_call)


for _name, _opcode in {"add": "fadd", "sub": "fsub", "mul": "fmul", "truediv": "fdiv"}.items():
    for _op in (getattr(operator, _name), getattr(operator, f"i{_name}")):
        _register_op(_op, 2, lambda b, x, y, opcode=_opcode: getattr(b, opcode)(x, y, flags=_ALLOW_FMA))
for _op, _symbol in {operator.lt: "<", operator.gt: ">", operator.le: "<=", operator.ge: ">="}.items():
    _register_op(_op, 2, lambda b, x, y, op=_symbol: b.fcmp_ordered(op, x, y), lambda t: _VectorType(t, True))
_register_op(operator.neg, 1, lambda b, x: b.fneg(x))
_register_op(abs, 1, lambda b, x: _emit_call(b, "fabs", x))


def where(mask: Vector, x: Vector, y: Vector) -> Vector:
    """Return `x` where `mask` is true, and `y` elsewhere."""
    return np.where(mask, x, y)


def maximum(x: Vector, y: Vector) -> Vector:
    """Return the elementwise maximum."""
    return np.maximum(x, y)


def minimum(x: Vector, y: Vector) -> Vector:
    """Return the elementwise minimum."""
    return np.minimum(x, y)


def sqrt(x: Vector) -> Vector:
    """Return the elementwise square root."""
    return np.sqrt(x)


def rint(x: Vector) -> Vector:
    """Round each element to the nearest integer."""
    return np.rint(x)


def compute_exp2(exponent: Vector) -> Vector:
    """Return `2 ** exponent`, for an integer-valued `exponent` in the range of normal floats."""
    return np.exp2(exponent)


def extract_exponent(x: Vector) -> Vector:
    """Return floor(log2(x)), for positive normal floats."""
    return np.frexp(x)[1] - 1.0


def reduce_any(mask: Vector) -> bool:
    """Return whether any lane of `mask` is true."""
    return bool(np.any(mask))


def reduce_all(mask: Vector) -> bool:
    """Return whether all lanes of `mask` are true."""
    return bool(np.all(mask))


def to_bitmask(mask: Vector) -> int:
    """Return the integer whose bit i is lane i of `mask`."""
    return sum(1 << int(lane) for lane in np.flatnonzero(mask))


def reduce_max(x: Vector) -> float:
    """Return the maximum over the lanes of `x`, which must not contain NaN."""
    return float(np.max(x))


def is_float32(x: Vector) -> bool:
    """Return whether `x` has single precision. In a compiled loop this is a constant."""
    return np.asarray(x).dtype == np.float32


def _get_float_layout(x: Any) -> tuple[Any, int, float]:
    """Return the integer vector type as wide as `x`, the mantissa's bit count, and an offset.

    Adding the offset to an integer-valued float puts that value plus the exponent bias in the lowest bits.
    """
    width, mantissa_bits, bias = (32, 23, 127) if x.type.element == ir.FloatType() else (64, 52, 1023)
    return ir.VectorType(ir.IntType(width), x.type.count), mantissa_bits, 2.0**mantissa_bits + bias


def _emit_exp2(builder: Any, x: Any) -> Any:
    int_type, mantissa_bits, offset = _get_float_layout(x)
    biased = builder.bitcast(builder.fadd(x, x.type(offset)), int_type)
    return builder.bitcast(builder.shl(biased, int_type(mantissa_bits)), x.type)


def _emit_exponent(builder: Any, x: Any) -> Any:
    int_type, mantissa_bits, offset = _get_float_layout(x)
    biased = builder.lshr(builder.bitcast(x, int_type), int_type(mantissa_bits))
    shifted = builder.or_(biased, builder.bitcast(x.type(2.0**mantissa_bits), int_type))
    return builder.fsub(builder.bitcast(shifted, x.type), x.type(offset))


def _emit_bitmask(builder: Any, mask: Any) -> Any:
    return builder.zext(builder.bitcast(mask, ir.IntType(mask.type.count)), ir.IntType(64))


_register_op(where, 3, lambda b, mask, x, y: b.select(mask, x, y))
_register_op(maximum, 2, lambda b, x, y: b.select(b.fcmp_ordered(">", x, y), x, y))
_register_op(minimum, 2, lambda b, x, y: b.select(b.fcmp_ordered("<", x, y), x, y))
_register_op(sqrt, 1, lambda b, x: _emit_call(b, "sqrt", x))
_register_op(rint, 1, lambda b, x: _emit_call(b, "rint", x))
_register_op(compute_exp2, 1, _emit_exp2)
_register_op(extract_exponent, 1, _emit_exponent)
_register_op(reduce_any, 1, lambda b, x: _emit_call(b, "vector.reduce.or", x), types.boolean)
_register_op(reduce_all, 1, lambda b, x: _emit_call(b, "vector.reduce.and", x), types.boolean)
_register_op(to_bitmask, 1, _emit_bitmask, types.int64)
_register_op(reduce_max, 1, lambda b, x: _emit_call(b, "vector.reduce.fmax", x, ("nnan",)), lambda t: t)
_register_op(is_float32, 1, lambda _, x: ir.IntType(1)(x.type.element == ir.FloatType()), types.boolean)


def _emit_pointer(context: Any, builder: Any, signature: Any, args: Any, pointee: Any) -> Any:
    """Return the address of `array[index]`, the call's first two arguments, as a pointer to `pointee`."""
    array_type, index_type = signature.args[:2]
    array = context.make_array(array_type)(context, builder, args[0])
    index = cgutils.unpack_tuple(builder, args[1]) if isinstance(index_type, types.BaseTuple) else [args[1]]
    pointer = cgutils.get_item_pointer(context, builder, array_type, array, index)
    return builder.bitcast(pointer, pointee.as_pointer())


# An intrinsic takes a typing context and its arguments' types, and returns a signature and an IR generator.
@intrinsic
def load_vector(typing_context: Any, array: Any, index: Any) -> Any:
    """Load the vector that starts at `array[index]` along the last axis, which must be contiguous."""
    vector = _VectorType(array.dtype)

    def emit_ir(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_emit_pointer(context, builder, signature, args, vector.llvm_type), align=1)

    return vector(array, index), emit_ir


@intrinsic
def store_vector(typing_context: Any, array: Any, index: Any, vector: Any) -> Any:
    """Store `vector` in the elements that start at `array[index]`."""

    def emit_ir(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        builder.store(args[2], _emit_pointer(context, builder, signature, args, args[2].type), align=1)
        return context.get_dummy_value()

    return types.none(array, index, _VectorType(array.dtype)), emit_ir


@intrinsic
def accumulate_vector(typing_context: Any, array: Any, index: Any, vector: Any) -> Any:
    """Add a `vector` of either precision to the float64 elements that start at `array[index]`."""

    def emit_ir(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        double_type = ir.VectorType(ir.DoubleType(), vector.count)
        pointer = _emit_pointer(context, builder, signature, args, double_type)
        addend = args[2] if args[2].type == double_type else builder.fpext(args[2], double_type)
        builder.store(builder.fadd(builder.load(pointer, align=1), addend), pointer, align=1)
        return context.get_dummy_value()

    return types.none(array, index, vector), emit_ir


@intrinsic
def load_scalar(typing_context: Any, array: Any, index: Any) -> Any:
    """Load `array[index]` without numba's check for a negative index, which slows down inner loops."""

    def emit_ir(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        element_type = context.get_data_type(array.dtype)
        return builder.load(_emit_pointer(context, builder, signature, args, element_type))

    return array.dtype(array, index), emit_ir


@intrinsic
def broadcast_like(typing_context: Any, like: Any, scalar: Any) -> Any:
    """Return a vector with `scalar` in every lane, at the precision of the array or vector `like`."""

    def emit_ir(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _emit_broadcast(context, builder, args[1], signature.args[1], like.dtype)

    return _VectorType(like.dtype)(like, scalar), emit_ir


@intrinsic
def count_lanes(typing_context: Any, like: Any) -> Any:
    """Return `get_lane_count` for the dtype of the array `like`, as a compile-time constant."""
    return types.int64(like), lambda *_: ir.IntType(64)(_VectorType(like.dtype).count)


@intrinsic
def find_first_set(typing_context: Any, bitmask: Any) -> Any:
    """Return the index of the lowest set bit in the result of `to_bitmask`."""
    return types.int64(bitmask), lambda _, builder, __, args: builder.cttz(args[0], cgutils.false_bit)


@intrinsic
def evaluate_polynomial(typing_context: Any, x: Any, coefficients: Any) -> Any:
    """Evaluate a polynomial at `x` by Horner's rule.

    `coefficients` holds one tuple for float32 and one for float64, each with the highest power first.
    """

    def emit_ir(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        scalars = cgutils.unpack_tuple(builder, builder.extract_value(args[1], int(x.dtype.bitwidth == 64)))
        total, *rest = (_emit_broadcast(context, builder, value, types.float64, x.dtype) for value in scalars)
        for coefficient in rest:
            scaled = builder.fmul(total, args[0], flags=_ALLOW_FMA)
            total = builder.fadd(scaled, coefficient, flags=_ALLOW_FMA)
        return total

    return x(x, coefficients), emit_ir
