"""Single machine instructions that Python cannot spell. Only kernels can call them."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic

from bpe_toolkit._runtime.kernels import inline

_I32, _I64 = ir.IntType(32), ir.IntType(64)
_BYTE_POINTER = ir.IntType(8).as_pointer()


def _instruction(
    result: types.Type, items: int = 0, size: int = 0
) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Make an intrinsic of `emit(builder, *arguments)`. An array and the index after it arrive as one address.

    It touches so many `items` or else `size` bytes there, which matters only under NUMBA_BOUNDSCHECK.
    """

    def decorate(emit: Callable[..., Any]) -> Callable[..., Any]:
        def generate(context: Any, builder: Any, signature: Any, packed: Any) -> Any:
            kinds, values = signature.args[0], cgutils.unpack_tuple(builder, packed[0])
            arguments = [
                value if isinstance(kind, types.Array) else context.cast(builder, value, kind, types.int64)
                for kind, value in zip(kinds, values, strict=True)
            ]
            if isinstance(kinds[0], types.Array):
                array = context.make_array(kinds[0])(context, builder, arguments[0])
                if context.enable_boundscheck and (items or size):
                    reach = items or size * 8 // kinds[0].dtype.bitwidth
                    for index in arguments[1], builder.add(arguments[1], _I64(reach - 1)):
                        cgutils.do_boundscheck(context, builder, index, array.nitems)
                arguments[:2] = [builder.gep(array.data, [arguments[1]])]
            return emit(builder, *arguments) or context.get_dummy_value()

        def typed(_: Any, *arguments: Any) -> Any:
            return result(types.StarArgTuple.from_types(arguments)), generate

        return intrinsic(typed)

    return decorate


@_instruction(types.int64, size=8)
def load64(builder: Any, address: Any) -> Any:
    """load64(array, i): the eight bytes from array[i] on, lowest first."""
    return builder.load(builder.bitcast(address, _I64.as_pointer()), align=1)


@_instruction(types.void, size=8)
def store64(builder: Any, address: Any, value: Any) -> None:
    """store64(array, i, value): the reverse of load64."""
    builder.store(value, builder.bitcast(address, _I64.as_pointer()), align=1)


@_instruction(types.void)
def prefetch(builder: Any, address: Any) -> None:
    """prefetch(array, i): start bringing array[i] into the cache. Any index is harmless."""
    kind = ir.FunctionType(ir.VoidType(), [_BYTE_POINTER, _I32, _I32, _I32])
    function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
    read, keep, data = _I32(0), _I32(3), _I32(1)
    builder.call(function, [builder.bitcast(address, _BYTE_POINTER), read, keep, data])


@_instruction(types.int64)
def trailing_zeros(builder: Any, value: Any) -> Any:
    """trailing_zeros(0b1000) is 3, and of zero is 64."""
    return builder.cttz(value, ir.IntType(1)(0))


@_instruction(types.int64)
def select(builder: Any, condition: Any, chosen: Any, otherwise: Any) -> Any:
    """`chosen if condition else otherwise` without a branch, for conditions that the processor cannot predict."""
    choice = builder.select(builder.icmp_unsigned("!=", condition, _I64(0)), chosen, otherwise)
    choice.set_metadata("unpredictable", builder.module.add_metadata([]))
    return choice


@_instruction(types.int64)
def mix(builder: Any, left: Any, right: Any) -> Any:
    """The two halves of a 128-bit product, xored: a hash whose bits are all good."""
    wide = ir.IntType(128)
    product = builder.mul(builder.zext(left, wide), builder.zext(right, wide))
    return builder.xor(builder.trunc(product, _I64), builder.trunc(builder.lshr(product, wide(64)), _I64))


@inline
def below(bits: int, count: int) -> int:
    """The lowest `count` bits."""
    return bits if count >= 64 else bits & ~(-1 << count)


@_instruction(types.int64)
def count_ones(builder: Any, value: Any) -> Any:
    """count_ones(0b1011) is 3."""
    return builder.ctpop(value)


@_instruction(types.int64, items=64)
def having_bits(builder: Any, address: Any, bits: Any) -> Any:
    """having_bits(array, i, bits): a mask whose bit k says that array[i + k] has all of these bits, for k below 64."""
    vector = ir.VectorType(address.type.pointee, 64)
    wanted = _repeated(builder, bits, vector)
    items = builder.load(builder.bitcast(address, vector.as_pointer()), align=1)
    return builder.bitcast(builder.icmp_unsigned("==", builder.and_(items, wanted), wanted), _I64)


@_instruction(types.int64, items=64)
def bytes_within(builder: Any, address: Any, first: Any, last: Any) -> Any:
    """bytes_within(array, i, first, last): bit k says whether first <= array[i + k] <= last, for 64 bytes at once."""
    vector = ir.VectorType(ir.IntType(8), 64)
    items = builder.load(builder.bitcast(address, vector.as_pointer()), align=1)
    excess = builder.sub(items, _repeated(builder, first, vector))
    within = builder.icmp_unsigned("<=", excess, _repeated(builder, builder.sub(last, first), vector))
    return builder.bitcast(within, _I64)


@_instruction(types.void, items=8)
def store_spread(builder: Any, address: Any, value: Any, base: Any) -> None:
    """store_spread(array, i, value, base): array[i + k] = base + byte k of value, for k below 8."""
    vector = ir.VectorType(address.type.pointee, 8)
    spread = builder.zext(builder.bitcast(value, ir.VectorType(ir.IntType(8), 8)), vector)
    total = builder.add(spread, _repeated(builder, base, vector))
    builder.store(total, builder.bitcast(address, vector.as_pointer()), align=1)


@_instruction(types.int64, items=16)
def least_of_16(builder: Any, address: Any) -> Any:
    """least_of_16(array, i): the least of the 64-bit integers array[i : i + 16]."""
    vector = ir.VectorType(_I64, 16)
    kind = ir.FunctionType(_I64, [vector])
    function = cgutils.get_or_insert_function(builder.module, kind, "llvm.vector.reduce.smin.v16i64")
    return builder.call(function, [builder.load(builder.bitcast(address, vector.as_pointer()), align=8)])


@intrinsic
def item_size(_: Any, array: Any) -> Any:
    """item_size(array): as array.itemsize, but a constant, so that dividing by it costs nothing."""
    return types.int64(array), lambda *_: _I64(array.dtype.bitwidth // 8)


def _repeated(builder: Any, value: Any, vector: Any) -> Any:
    first = builder.insert_element(vector(None), builder.trunc(value, vector.element), _I32(0))
    return builder.shuffle_vector(first, first, ir.VectorType(_I32, vector.count)(None))
