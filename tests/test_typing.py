"""A user's mypy reports a misspelt option, a wrong type and a wrong choice in every public call."""

import inspect
import re

import bpe_toolkit
from tests.typing_check import mypy_errors

READ = ("threads=2", 'threads="two"', 'format="fasta"', 'format="fast"')
LEARN = ("min_frequency=2", 'min_frequency="2"', 'preset="dna"', 'preset="rna"')
ENCODE = ("add_special_tokens=False", 'add_special_tokens="no"', 'unknown="drop"', 'unknown="skip"')
DECODE = ("skip_special_tokens=True", 'skip_special_tokens="yes"', 'unknown="drop"', 'unknown="skip"')

# The start of each call; then a right and a wrong type and, if the call has any, a right and a wrong choice.
CALLS = {
    'bpe.train("a", 9': LEARN,
    'bpe.train_from_iterator(["a"], 9': LEARN,
    'bpe.train_from_counts({"a": 1}, 9': LEARN,
    'bpe.sweep("a", [9]': LEARN,
    'bpe.count("a", "b"': READ,
    'bpe.extend("t", "a", 9': READ,
    'bpe.prune("t", "a", 9': READ,
    'bpe.edit("t"': ('eos="</s>"', "eos=2"),
    'bpe.evaluate("t", "a"': READ,
    'bpe.run_experiment("a"': READ[:2],
    'bpe.encode_files("t", "a", "b"': READ,
    'bpe.encode_texts("t", ["a"], "b"': ENCODE,
    'bpe.decode_file("t", "a", "b"': DECODE,
    'bpe.load_tokens("a"': ("verify=True", 'verify="yes"'),
    'bpe.convert("t", "a"': ('pattern="a"', "pattern=1", 'to="gguf"', 'to="onnx"'),
    'bpe.inspect("t", "a"': ENCODE,
    'tokenizer.encode("a"': ENCODE,
    'tokenizer.encode_batch(["a"]': ENCODE,
    'tokenizer.tokenize("a"': ENCODE,
    'tokenizer.windows("a", 9': ("overlap=1", 'overlap="1"'),
    "tokenizer.decode([1]": DECODE,
    "tokenizer.decode_bytes([1]": DECODE,
    "tokenizer.decode_batch([[1]]": DECODE,
}


def test_every_public_function_is_checked():
    functions = {name for name in bpe_toolkit.__all__ if inspect.isfunction(getattr(bpe_toolkit, name))}
    assert functions - set(re.findall(r"bpe\.(\w+)", " ".join(CALLS))) == {"all_splits"}  # which has no options


def test_mypy_reports_the_wrong_calls_and_only_those(tmp_path):
    right = ["import bpe_toolkit as bpe", 'tokenizer = bpe.Tokenizer.from_file("t")']
    wrong = ['bpe.trian("a", 9)', 'bpe.count("a", "b", min_frequency=2)', "tokenizer.model"]
    wrong.append('bpe.train([{"inputs": "a", "shaer": 1}], 9)')
    right.append('bpe.train([{"inputs": "a", "share": 1}, "b"], 9)')
    for start, options in CALLS.items():
        right += [f"{start}, {option})" for option in options[::2]]
        wrong += [f"{start}, {option})" for option in (*options[1::2], f"x{options[0]}")]
    lines = right + wrong
    errors = mypy_errors({"script": "\n".join(lines)}, tmp_path)
    assert {lines[int(error.split(":")[1]) - 1] for error in errors} == set(wrong)
