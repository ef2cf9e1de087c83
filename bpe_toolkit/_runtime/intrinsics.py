"""Single machine instructions that Python has no operator for. Only kernels can call them."""

from typing import Any

from numpy.typing import DTypeLike, NDArray

from bpe_toolkit._runtime.arrays import Bytes, Int64s
from bpe_toolkit._runtime.compiled import inline, instruction, llvm


@instruction(size=8)
def load64(array: NDArray[Any], index: int) -> int:
    """The eight bytes from array[index] on, lowest first."""
    return llvm("""
        %value = load i64, ptr %address, align 1
        ret i64 %value
    """)


@instruction(size=8)
def store64(array: NDArray[Any], index: int, value: int) -> None:
    """The reverse of load64."""
    return llvm("""
        store i64 %value, ptr %address, align 1
        ret void
    """)


@instruction()
def prefetch(array: NDArray[Any], index: int) -> None:
    """Start bringing array[index] into the cache. Any index is harmless."""
    return llvm("""
        call void @llvm.prefetch.p0(ptr %address, i32 0, i32 3, i32 1)  ; to read, to keep, data
        ret void
    """)


@instruction()
def item_size(array: NDArray[Any]) -> int:
    """As array.itemsize, but a constant, so that dividing by it costs nothing."""
    return llvm("ret i64 $item_size")


@instruction()
def trailing_zeros(value: int) -> int:
    """The number of zeros below the lowest one: 3 for 0b1000, and 64 for zero."""
    return llvm("""
        %count = call i64 @llvm.cttz.i64(i64 %value, i1 false)
        ret i64 %count
    """)


@instruction()
def count_ones(value: int) -> int:
    """The number of bits that are set: 3 for 0b1011."""
    return llvm("""
        %count = call i64 @llvm.ctpop.i64(i64 %value)
        ret i64 %count
    """)


@inline
def below(bits: int, count: int) -> int:
    """The lowest `count` bits."""
    return bits if count >= 64 else bits & ~(-1 << count)


@instruction()
def select(condition: int, chosen: int, otherwise: int) -> int:
    """`chosen if condition else otherwise` without a branch, for conditions that the processor cannot predict."""
    return llvm("""
        %holds = icmp ne i64 %condition, 0
        %choice = select i1 %holds, i64 %chosen, i64 %otherwise, !unpredictable !{}
        ret i64 %choice
    """)


@instruction()
def rarely(condition: int) -> int:
    """The condition, with a hint that it is seldom true: the code for the other case is then laid out straight."""
    return llvm("""
        %same = call i64 @llvm.expect.i64(i64 %condition, i64 0)
        ret i64 %same
    """)


@instruction()
def mix(left: int, right: int) -> int:
    """The two halves of a 128-bit product, xored: a hash whose bits are all good."""
    return llvm("""
        %wide_left = zext i64 %left to i128
        %wide_right = zext i64 %right to i128
        %product = mul i128 %wide_left, %wide_right
        %shifted = lshr i128 %product, 64
        %low = trunc i128 %product to i64
        %high = trunc i128 %shifted to i64
        %hash = xor i64 %low, %high
        ret i64 %hash
    """)


@instruction(items=64)
def having_bits(array: NDArray[Any], index: int, bits: int) -> int:
    """A mask whose bit k says that array[index + k] has all of these bits, for k below 64."""
    return llvm(f"""
        {repeated("bits", 64)}
        %items = load <64 x $item>, ptr %address, align 1
        %kept = and <64 x $item> %items, %bits.all
        %having = icmp eq <64 x $item> %kept, %bits.all
        %mask = bitcast <64 x i1> %having to i64
        ret i64 %mask
    """)


@instruction(items=64)
def bytes_within(array: Bytes, index: int, first: int, last: int) -> int:
    """A mask whose bit k says that first <= array[index + k] <= last, for k below 64."""
    return llvm(f"""
        %span = sub i64 %last, %first
        {repeated("first", 64)}
        {repeated("span", 64)}
        %items = load <64 x i8>, ptr %address, align 1
        %excess = sub <64 x i8> %items, %first.all
        %within = icmp ule <64 x i8> %excess, %span.all
        %mask = bitcast <64 x i1> %within to i64
        ret i64 %mask
    """)


@instruction(items=8)
def store_spread(array: NDArray[Any], index: int, value: int, base: int) -> None:
    """array[index + k] = base + byte k of value, for k below 8."""
    return llvm(f"""
        {repeated("base", 8)}
        %bytes = bitcast i64 %value to <8 x i8>
        %spread = zext <8 x i8> %bytes to <8 x $item>
        %total = add <8 x $item> %spread, %base.all
        store <8 x $item> %total, ptr %address, align 1
        ret void
    """)


@instruction(items=16)
def least_of_16(array: Int64s, index: int) -> int:
    """The least of array[index : index + 16]."""
    return llvm("""
        %items = load <16 x i64>, ptr %address, align 8
        %least = call i64 @llvm.vector.reduce.smin.v16i64(<16 x i64> %items)
        ret i64 %least
    """)


@instruction()
def address_of(array: NDArray[Any], index: int) -> int:
    """Where array[index] is in memory. Python may then pass that array only if it is writable."""
    return llvm("""
        %number = ptrtoint ptr %address to i64
        ret i64 %number
    """)


@instruction()
def call_at(function: int, argument: int) -> int:
    """Call the C function at this address, which takes an integer and returns one."""
    return llvm("""
        %pointer = inttoptr i64 %function to ptr
        %result = call i64 %pointer(i64 %argument)
        ret i64 %result
    """)


# Those whose types or code depend on the caller or the processor are written by kernel_compiler/primitives.py.


def array_at(address: int, length: int, dtype: DTypeLike) -> NDArray[Any]:
    """The array that lies at this address. Its dtype is a constant."""
    raise NotImplementedError


def stack_array(length: int) -> Int64s:
    """Unset integers that last until the calling function returns. Their number is a constant."""
    raise NotImplementedError


def repeated(name: str, count: int) -> str:
    """LLVM's lines that make `%name.all`, a vector of so many items that each equal `%name`."""
    vector = f"<{count} x $item>"
    return f"""
        %{name}.item = trunc i64 %{name} to $item
        %{name}.first = insertelement {vector} poison, $item %{name}.item, i32 0
        %{name}.all = shufflevector {vector} %{name}.first, {vector} poison, <{count} x i32> zeroinitializer
    """
