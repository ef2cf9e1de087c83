"""One job in a process of its own: `python -m bench.worker JOB ARGUMENTS_AS_JSON` writes result.json.

It runs in an empty folder. A job prepares, times one call, and gives a digest of its output if that is to be checked.
"""

import json
import os
import re
import resource
import subprocess
import sys
import time
from importlib import import_module
from pathlib import Path

from bench.libraries import LIBRARIES, ORACLE, OURS

WARM_BYTES = 700 << 20
WHOLE_PROCESS = {"BENCH_WHOLE_PROCESS": "1"}  # in the environment of a job that is timed from outside
CHECKED = (OURS, ORACLE)
SHORT_TEXT, SHORT_TEXTS = 80, 20_000  # characters in a short text, and how many are encoded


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
    return {"digest": _digest([json.dumps([model["vocab"], model["merges"]], sort_keys=True).encode()])}


def encode_batch(library, tokenizer, path, length, warm_up, call="encode_batch"):
    """The first pass of a fresh tokenizer, in a process that has loaded its code."""
    calls, module = _import(library)
    encode = getattr(calls, call)
    encode(calls.load(module, tokenizer), read_texts(warm_up, length))
    result, batch = timed(encode, calls.load(module, tokenizer), read_texts(path, length))
    if library in CHECKED:
        result |= _ids_digest([batch.ids] if library == OURS else (encoding.ids for encoding in batch))
    return result


def encode_file(library, tokenizer, path, warm_up):
    calls, module = _import(library)
    calls.encode_file(module, calls.load(module, tokenizer), warm_up)
    result, _ = timed(calls.encode_file, module, calls.load(module, tokenizer), path)
    return result | _ids_digest([_load_array("tokens.npy")]) if library == OURS else result


def file_ids(library, tokenizer, path):
    """The ids of a file too large for the oracle, which gets it in pieces that GPT-2's split would cut anyway."""
    calls, module = _import(library)
    loaded = calls.load(module, tokenizer)
    pieces = re.findall(r"(?s).{1,8000}.*?(?:(?<=[A-Za-z])(?=[ \n])|\Z)", Path(path).read_bytes().decode())
    batches = (calls.encode_batch(loaded, pieces[start : start + 1000]) for start in range(0, len(pieces), 1000))
    return _ids_digest(encoding.ids for batch in batches for encoding in batch)


def encode_short(library, tokenizer, path):
    calls, module = _import(library)
    loaded, encode = calls.load(module, tokenizer), calls.encode
    texts = read_texts(path, SHORT_TEXT)[:SHORT_TEXTS]
    encode(loaded, texts[0])
    result, ids = timed(lambda: [encode(loaded, text) for text in texts])
    return result | {"seconds": result["seconds"] / len(texts)} | _ids_digest(ids)


def decode(library, tokenizer, tokens, array):
    calls, module = _import(library)
    loaded, ids = calls.load(module, tokenizer), _load_array(tokens).astype("uint32")
    ids = ids if array else ids.tolist()
    convert = (lambda ids: ids.tolist()) if array and not calls.decodes_arrays else (lambda ids: ids)
    calls.decode(loaded, convert(ids[:100]))
    result, text = timed(lambda: calls.decode(loaded, convert(ids)))
    return result | {"digest": _digest([text.encode()])} if library in CHECKED else result


def load(library, tokenizer):
    """Up to the first ids, so that work put off until then is counted."""
    calls, module = _import(library)

    def first_ids():
        loaded = calls.load(module, tokenizer)
        return loaded, calls.encode(loaded, "Hello, world")

    first_ids()
    result, (_, ids) = timed(first_ids)
    return result | _ids_digest([ids])


def own_call(name, path, warm_up, **options):
    """One of our calls that no peer has."""
    prepare = getattr(import_module("bench.own_calls"), name)
    prepare(warm_up, **options)()
    return timed(prepare(path, **options))[0]


def warm_memory():
    """Touch and free memory in another process, so that every job finds the machine in the same state.

    A virtual machine may hand free pages back to its host within seconds, and they are then 30 times slower to touch.
    """
    subprocess.run([sys.executable, "-c", f"import numpy, os; numpy.ones({WARM_BYTES}, 'u1'); os._exit(0)"], check=True)


def timed(function, *arguments):
    if not WHOLE_PROCESS.keys() <= os.environ.keys():
        warm_memory()
    start = time.perf_counter()
    value = function(*arguments)
    seconds = time.perf_counter() - start
    return {"seconds": seconds, "megabytes": peak_megabytes(resource.getrusage(resource.RUSAGE_SELF))}, value


def peak_megabytes(usage):
    return usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6


def read_texts(path, length):
    """A file as strings of so many characters, or as one string."""
    text = Path(path).read_bytes().decode()
    return [text[start : start + length] for start in range(0, len(text), length)] if length else [text]


def _import(library):
    return LIBRARIES[library], import_module(LIBRARIES[library].module)


def _load_array(path):
    return import_module("numpy").load(path)


def _ids_digest(sequences):
    import numpy as np

    return {"digest": _digest(np.asarray(ids, np.uint32) for ids in sequences)}


def _digest(parts):
    import hashlib

    digest = hashlib.sha256()
    for part in parts:
        digest.update(part)
    return digest.hexdigest()


if __name__ == "__main__":
    job, arguments = sys.argv[1:]
    Path("result.json").write_text(json.dumps(globals()[job](**json.loads(arguments))))
