"""The parts of scripts/apply_id_map.py that need no PyTorch."""

import runpy
from types import SimpleNamespace

import pytest

from bpe_toolkit import BpeError, edit, prune, train
from tests.oracles import FIXTURES, ROOT

script = SimpleNamespace(**runpy.run_path(str(ROOT / "scripts" / "apply_id_map.py")))


def test_ids_in_a_config_follow_their_tokens_and_roles(tmp_path):
    base = edit(train(FIXTURES / "english.txt", 280), bos="<s>", eos="</s>", out=tmp_path / "base")
    prune(base, vocab_size=272, out=tmp_path / "new")
    new = edit(tmp_path / "new", eos="<end>", out=tmp_path / "new")
    id_map, loaded = script.checked_id_map(str(tmp_path / "base"), tmp_path / "new")
    kept = script.kept_ids(id_map, new)
    settings = {"bos_token_id": 280, "eos_token_id": [281], "pad_token_id": None, "suppress_tokens": [5, 279], "n": 280}
    assert script.changed_settings(settings, kept, script.changed_roles(loaded, new, kept)) == {
        "bos_token_id": 270,
        "eos_token_id": [272, 271],
        "suppress_tokens": [5],
    }


def test_a_map_from_another_base_is_refused(tmp_path):
    base = train(FIXTURES / "english.txt", 280, out=tmp_path / "base")
    prune(prune(base, vocab_size=275), vocab_size=270, out=tmp_path / "new")
    with pytest.raises(BpeError, match="maps from another tokenizer"):
        script.checked_id_map(str(tmp_path / "base"), tmp_path / "new")
    with pytest.raises(BpeError, match="no id map"):
        script.checked_id_map(str(tmp_path / "base"), tmp_path / "base")
