import threading
from contextlib import closing
from itertools import permutations

import pytest

from bpe_toolkit.token_files.writers import ordered_output
from bpe_toolkit.token_files.writers.ordered_output import OrderedOutput


@pytest.mark.parametrize("in_memory", [0, 2, 100])
def test_results_are_taken_in_order_whichever_shard_ends_first(tmp_path, monkeypatch, in_memory):
    monkeypatch.setattr(ordered_output, "_IN_MEMORY", in_memory)
    shards = ["abc", "", "defg", "h"]
    for order in permutations(range(len(shards))):
        with closing(OrderedOutput((taken := []).append, len(shards), tmp_path)) as output:
            for shard in order:
                output.take_all(shard, shards[shard])
        assert "".join(taken) == "abcdefgh"


def test_a_shard_stops_queueing_when_its_turn_comes(tmp_path):
    def second():
        yield "b"
        first.start()
        first.join()
        assert taken == ["a"]
        yield "c"
        assert taken == ["a", "b", "c"]

    output = OrderedOutput((taken := []).append, 2, tmp_path)
    first = threading.Thread(target=output.take_all, args=(0, "a"))
    output.take_all(1, second())
    assert taken == ["a", "b", "c"]
