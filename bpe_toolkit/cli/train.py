"""bpe train"""

import time
from typing import Any

import click

from bpe_toolkit.cli.input_summary import describe_text, say_mixture
from bpe_toolkit.cli.options import declared, inputs_argument, json_option, out_option, require_inputs
from bpe_toolkit.cli.terminal import print_json, say
from bpe_toolkit.presets import PRESETS
from bpe_toolkit.training.train_options import TrainOptions

PRESET_HELP = "\b\nPresets:\n" + "\n".join(f"  {name:<12}{preset.summary}" for name, preset in PRESETS.items())


@click.command(epilog=PRESET_HELP)
@inputs_argument
@out_option
@click.option("--vocab-size", required=True, type=int, metavar="N", help="Tokens in all, special ones included.")
@declared(TrainOptions)
@json_option
def command(inputs: tuple[str, ...], out: str, vocab_size: int, as_json: bool, **options: Any) -> None:
    """Learn a vocabulary from text, code, DNA or counts files."""
    require_inputs(inputs, options)
    began = time.monotonic()
    from bpe_toolkit.api.training import train

    tokenizer = train(inputs, vocab_size, out=out, progress=True, **options)
    record = dict(tokenizer.training or {})
    size, merges, seconds = tokenizer.vocab_size, len(tokenizer._model.merges), time.monotonic() - began
    preset = f" with the {name} preset" if (name := record["options"]["preset"]) else ""
    say_mixture(record)
    text = describe_text(record)
    say(f"Learnt {size:,} tokens ({merges:,} merges){preset} from {text} in {seconds:.1f} s; saved {out}")
    if record["llama_cpp"]:
        say(f"llama.cpp runs this pipeline as tokenizer.ggml.pre = {record['llama_cpp']}")
    else:
        say("llama.cpp has no tokenizer.ggml.pre that runs this pipeline")
    if as_json:
        print_json({"out": out, "vocab_size": size, "merges": merges, "seconds": seconds} | record)
