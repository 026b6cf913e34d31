"""What travels of a file that the hub knows."""

from random import Random

import pytest

from memoryhub.core.packing import pack, unpack
from memoryhub.sync.patching import outline_of, shared_with, take_ranges


@pytest.mark.parametrize("at_the_top", [True, False])
def test_an_entry_among_others_of_one_length_costs_a_few_blocks(at_the_top):
    chance, before, sent = Random(1), b"", []
    for n in range(400):
        entry = f"## Session {n:03}\n\n{chance.randbytes(118).hex()}\n\n".encode()
        after = entry + before if at_the_top else before + entry
        ranges, shared = shared_with(outline_of("", before), after)
        sent.append(len(packed := pack(after, shared)))
        assert n < 25 or len(packed) < len(pack(after)) * 0.7
        assert unpack(packed, take_ranges(before, ranges)) == after
        before = after
    assert max(sent) < len(before) / 20
