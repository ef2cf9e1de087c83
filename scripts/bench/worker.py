"""One job in a process of its own: `python -m bench.worker JOB ARGUMENTS_AS_JSON` writes result.json.

It runs in an empty folder. A job prepares, times one call, and gives a digest of its output if that is to be checked.
"""

import json
import re
import sys
from importlib import import_module
from pathlib import Path

from bench.libraries import LIBRARIES, ORACLE, OURS
from bench.measuring import digest, ids_digest, read_texts, remove_tokens, timed

CHECKED = (OURS, ORACLE)
MOST_CALLS = 20_000  # of which the time of a short call is the mean


def train(library, path, vocab_size, dna, warm_up=None):
    calls, module = _import(library)
    if warm_up:
        calls.train(module, warm_up, vocab_size, dna)
    result, trained = timed(calls.train, module, path, vocab_size, dna)
    if library in CHECKED:
        trained.save("trained.json")
        result |= saved_merges("trained.json")
    return result


def saved_merges(path):
    model = json.loads(Path(path).read_bytes())["model"]
    return digest([json.dumps([model["vocab"], model["merges"]], sort_keys=True).encode()])


def encode_batch(library, tokenizer, path, length, warm_up, call="encode_batch"):
    """The first pass of a fresh tokenizer, in a process that has loaded its code."""
    calls, module = _import(library)
    encode = getattr(calls, call)
    encode(calls.load(module, tokenizer), read_texts(warm_up, length))
    result, batch = timed(encode, calls.load(module, tokenizer), read_texts(path, length))
    return result | ids_digest(calls.ids_of(batch)) if calls.ids_of else result


def encode_file(library, tokenizer, path, warm_up, call="encode_file"):
    calls, module = _import(library)
    encode = getattr(calls, call)
    encode(module, calls.load(module, tokenizer), warm_up)
    remove_tokens()
    result, _ = timed(encode, module, calls.load(module, tokenizer), path)
    return result | ids_digest([_load_array("tokens.npy")]) if library == OURS else result


def file_ids(library, tokenizer, path):
    """The ids of a file too large for the oracle, which gets it in parts that GPT-2's split would cut anyway."""
    calls, module = _import(library)
    loaded = calls.load(module, tokenizer)
    parts = re.findall(r"(?s).{1,8000}.*?(?:(?<=[A-Za-z])(?=[ \n])|\Z)", Path(path).read_bytes().decode())
    batches = (calls.encode_batch(loaded, parts[start : start + 1000]) for start in range(0, len(parts), 1000))
    return ids_digest(encoding.ids for batch in batches for encoding in batch)


def encode_short(library, tokenizer, path, length, batch_size=None):
    """The mean time of a call, each on other text: of `encode`, or of `encode_batch` with so many strings."""
    calls, module = _import(library)
    loaded, encode, arguments = calls.load(module, tokenizer), calls.encode, read_texts(path, length)
    if batch_size:
        encode = calls.encode_batch
        arguments = [arguments[start : start + batch_size] for start in range(0, len(arguments), batch_size)]
    arguments = arguments[:MOST_CALLS]
    encode(loaded, arguments[0])

    def call_on_each():
        for argument in arguments:
            encode(loaded, argument)  # kept, the results would time the garbage collector

    result, _ = timed(call_on_each)
    result["seconds"] /= len(arguments)
    if library not in CHECKED:
        return result
    results = (encode(loaded, argument) for argument in arguments)
    return result | ids_digest((ids for batch in results for ids in calls.ids_of(batch)) if batch_size else results)


def decode(library, tokenizer, tokens, array):
    calls, module = _import(library)
    loaded, ids = calls.load(module, tokenizer), _load_array(tokens).astype("uint32")
    ids = ids if array else ids.tolist()
    convert = (lambda ids: ids.tolist()) if array and not calls.decodes_arrays else (lambda ids: ids)
    calls.decode(loaded, convert(ids[:100]))
    result, text = timed(lambda: calls.decode(loaded, convert(ids)))
    return result | digest([text.encode()]) if library in CHECKED else result


def load(library, tokenizer):
    """Up to the first ids, so that work put off until then is counted."""
    calls, module = _import(library)

    def first_ids():
        loaded = calls.load(module, tokenizer)
        return loaded, calls.encode(loaded, "Hello, world")

    first_ids()
    result, (_, ids) = timed(first_ids)
    return result | ids_digest([ids])


def own_call(name, path, warm_up, probe=None, **options):
    """One of our calls that no peer has: timed, or else measured by a function of probes.py."""
    from bench import own_calls, probes  # they need our package, which the environment of tokenizers 1.0 lacks

    prepare = getattr(own_calls, name)
    prepare(warm_up, **options)()
    if probe:
        return getattr(probes, probe)(lambda **more: prepare(path, **options, **more))
    return timed(prepare(path, **options))[0]


def _import(library):
    return LIBRARIES[library], import_module(LIBRARIES[library].module)


def _load_array(path):
    return import_module("numpy").load(path)


if __name__ == "__main__":
    job, arguments = sys.argv[1:]
    Path("result.json").write_text(json.dumps(globals()[job](**json.loads(arguments))))
