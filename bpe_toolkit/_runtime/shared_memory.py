"""Atomic instructions, for kernels on several threads that share an array of records without a lock.

Each acts on the 64-bit field of array[index] that has this number. What a thread wrote before `store_release` is
visible to the thread whose `load_acquire` sees that value.
"""

from bpe_toolkit._runtime.arrays import Records
from bpe_toolkit._runtime.compiled import instruction, llvm

_FIELD = "%place = getelementptr i64, ptr %address, i64 %field"


@instruction(items=1)
def load_acquire(array: Records, index: int, field: int) -> int:
    """The field's value."""
    return llvm(f"""
        {_FIELD}
        %value = load atomic i64, ptr %place acquire, align 8
        ret i64 %value
    """)


@instruction(items=1)
def store_release(array: Records, index: int, field: int, value: int) -> None:
    """Set the field."""
    return llvm(f"""
        {_FIELD}
        store atomic i64 %value, ptr %place release, align 8
        ret void
    """)


@instruction(items=1)
def compare_and_swap(array: Records, index: int, field: int, old: int, new: int) -> int:
    """Set the field to `new` if it is `old`. Returns what it was."""
    return llvm(f"""
        {_FIELD}
        %outcome = cmpxchg ptr %place, i64 %old, i64 %new acquire acquire
        %found = extractvalue {{i64, i1}} %outcome, 0
        ret i64 %found
    """)


@instruction(items=1)
def fetch_and_add(array: Records, index: int, field: int, amount: int) -> int:
    """Add to the field. Returns what it was."""
    return llvm(f"""
        {_FIELD}
        %found = atomicrmw add ptr %place, i64 %amount monotonic
        ret i64 %found
    """)
