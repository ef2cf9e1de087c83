"""What is measured. A row yields its cases for one corpus; its docstring is its help."""

from bench import layouts, writers
from bench.cases import Case, Target
from bench.inputs import GPT2, LARGE_VOCABULARY, MB
from bench.jobs import Call, Command, GilProfile
from bench.libraries import LIBRARIES, ORACLE, OURS, PEERS, TOKENIZERS_1, training_options
from bench.measuring import TEXT_LENGTH

PUBLISHED = [
    GPT2,
    "FacebookAI/roberta-base",
    "HuggingFaceTB/SmolLM2-135M-Instruct",
    "answerdotai/ModernBERT-base",
    "openai/whisper-tiny",
]
OTHER_PRESETS = ["text", "code", "whitespace", "gpt4", "llama3", "qwen2", "o200k"]
CUSTOM_PATTERN = r" ?\p{Lu}?\p{Ll}+| ?\p{L}+|\p{N}{1,2}| ?[^\s\p{L}\p{N}]{1,4}|\s+(?!\S)|\s+"
IN_MEMORY = 128 * MB  # of a corpus, for jobs that hold it all as strings
SHARD_FORMATS = ["jsonl.gz", "jsonl.zst", "parquet"]
TRAINING_SPEEDUPS = {"code.txt": 3, "dna-10m.txt": None}  # these are so quick to learn that start-up weighs more

ROWS = {}


def row(text=True, dna=True):
    """Register a row, for these kinds of corpus."""

    def register(cases):
        ROWS[cases.__name__.replace("_", "-")] = cases
        cases.suits = lambda corpus: dna if corpus.dna else text
        return cases

    return register


def peers_with(ability):
    return [name for name in PEERS if getattr(LIBRARIES[name], ability)]


def contest(name, corpus, speedup, peers, function, **arguments):
    """The same function of worker.py for us, for these peers and for the oracle."""
    jobs = {library: Call(function, {"library": library, **arguments}) for library in LIBRARIES}
    return Case(name, corpus, jobs[OURS], {peer: jobs[peer] for peer in peers}, Target(speedup), jobs[ORACLE])


def batch_contest(name, corpus, speedup, peers, tokenizer, **options):
    arguments = {
        "path": corpus.text,
        "length": 1001 if corpus.dna else TEXT_LENGTH,
        "warm_up": corpus.warm_up,
    } | options
    return contest(name, corpus, speedup, peers, "encode_batch", tokenizer=tokenizer, **arguments)


def own(name, corpus, **options):
    """A function of own_calls.py."""
    return Call("own_call", {"name": name, "path": corpus.text, "warm_up": corpus.warm_up, **options})


def train_command(corpus, source, *options, **keywords):
    return Command(["train", source, "--vocab-size", corpus.vocab_size, "-o", "out.json", *options], **keywords)


def default_preset(corpus):
    return "dna" if corpus.dna else "text"


@row()
def train(corpus):
    """`bpe train` against the peers, as whole processes."""
    options = [f"--{option}={value}" for option, value in training_options(corpus.dna).items()]
    ours = train_command(corpus, corpus.file, *options, digest=Call("saved_merges", {"path": "out.json"}))
    arguments = {"path": corpus.text, "vocab_size": corpus.vocab_size, "dna": corpus.dna}
    peers = {peer: Call("train", {"library": peer, **arguments}, whole_process=True) for peer in peers_with("train")}
    speedup = TRAINING_SPEEDUPS.get(corpus.name, 10 if corpus.dna else 4)
    target = Target(speedup, extra_megabytes=None if corpus.dna else 40)
    # We learn from whole chromosomes, which the oracle cannot.
    yield Case("bpe train", corpus, ours, peers, target, None if corpus.fasta else peers[ORACLE])


@row()
def train_warm(corpus):
    """train() in a process that has loaded its code, on 1 MB, 10 MB and up to 128 MB."""
    warm_up = corpus.head(MB).text  # a tiny input would leave some kernels unloaded
    for part in corpus.heads(MB, 10 * MB, IN_MEMORY):
        arguments = {"path": part.text, "vocab_size": corpus.vocab_size, "dna": part.dna, "warm_up": warm_up}
        yield contest("train()", part, 2, peers_with("train"), "train", **arguments)


@row()
def encode(corpus):
    """encode_batch, first pass on a fresh tokenizer; DNA in 1 kb records and as one chromosome."""
    part, peers = corpus.head(IN_MEMORY), peers_with("encode_batch")
    if not corpus.dna:
        yield batch_contest("encode_batch, GPT-2", part, 1.5, peers, corpus.tokenizer)
        return
    unbroken = part.derived("unbroken.txt", writers.write_unbroken, part.text)
    for name, length in ("1 kb records", 1000), ("one chromosome", None):
        yield batch_contest(f"encode_batch, {name}", part, 3, peers, corpus.tokenizer, path=unbroken, length=length)


@row(dna=False)
def encode_large(corpus):
    """The same with a vocabulary of 128,000 and Llama-3's split."""
    peers = [peer for peer in peers_with("encode_batch") if peer != "tiktoken"]  # we give it GPT-2's split only
    name = f"encode_batch, {LARGE_VOCABULARY:,} tokens"
    yield batch_contest(name, corpus.head(IN_MEMORY), 1.5, peers, corpus.large_tokenizer)


@row()
def encode_file(corpus):
    """A file to an array of ids. Ours is written to disk; the peers' stays in memory."""
    arguments = {"tokenizer": corpus.tokenizer, "path": corpus.text}
    peers = peers_with("encode_file")
    case = contest("encode_files", corpus, 1.5, peers, "encode_file", **arguments, warm_up=corpus.warm_up)
    case.oracle = Call("file_ids", {"library": ORACLE, **arguments})
    yield case


@row(dna=False)
def shards(corpus):
    """32 shards of each format to ids on disk, against gigatoken's encode_files and tofile."""
    part, peers = corpus.head(IN_MEMORY), peers_with("encode_shards")
    for name, tokenizer in ("GPT-2", corpus.tokenizer), (f"{LARGE_VOCABULARY:,} tokens", corpus.large_tokenizer):
        for suffix in ["jsonl", *SHARD_FORMATS]:
            arguments = {"tokenizer": tokenizer, "path": part.shards(suffix), "warm_up": corpus.tiny.shards(suffix)}
            case = contest(f".{suffix}, {name}", part, 1.5, peers, "encode_file", **arguments, call="encode_shards")
            case.oracle = batch_contest(name, part, None, [], tokenizer).oracle  # the documents are the same
            yield case


@row()
def encode_short(corpus):
    """encode to a list, and encode_batch of a few strings: the mean of many calls, each on other text."""
    part = corpus.head(10 * MB)
    for name, speedup, sizes in [
        ("encode, 80 characters", 1.5, {"length": 80}),
        ("encode, 4,000 characters", 1.2, {"length": 4000}),
        ("encode_batch, 32 of 200 characters", 1.5, {"length": 200, "batch_size": 32}),
    ]:
        arguments = {"tokenizer": corpus.tokenizer, "path": part.text, **sizes}
        yield contest(name, part, speedup, peers_with("encode"), "encode_short", **arguments)


@row(dna=False)
def scaling(corpus):
    """What limits many cores: the busiest thread, the GIL, a Dask client, and memory. It needs Linux and py-spy."""
    part, gpt2 = corpus.head(IN_MEMORY), {"tokenizer": corpus.tokenizer}

    def on_shards(name, suffix, **options):
        return own(name, part, path=part.shards(suffix), warm_up=corpus.tiny.shards(suffix), **options)

    for work, name, most, options in [("to a folder", "encode_to_folder", 0.12, gpt2), ("counting", "count", 0.15, {})]:
        for suffix in SHARD_FORMATS:
            job = on_shards(name, suffix, probe="busiest_thread", threads=16, **options)
            yield Case(f"busiest of 16 threads, .{suffix} {work}", part, job, target=Target(share=most))
    for name in "encode_files", "encode_batch":
        job = GilProfile(own(name, part, threads=1, **gpt2))
        yield Case(f"under the GIL, {name}", part, job, target=Target(share=0.03))
    job = on_shards("encode_to_folder", "jsonl.zst", probe="dask_client", **gpt2)
    yield Case("Dask client's CPU time over its workers'", part, job, target=Target(share=0.05))
    words = part.derived("new-words.txt", writers.write_new_words, part.size)
    few, many = (own("encode_files", part, path=words, threads=count, **gpt2) for count in (2, 32))
    yield Case("memory on 32 threads, random words", part, many, {"2 threads": few}, Target(memory_ratio=2))


@row(dna=False)
def models(corpus):
    """SentencePiece and tekken tokenizers in a batch, against their own libraries, which give the ids."""
    mistral, trained = writers.copy_mistral_tokenizer, writers.train_sentencepiece
    for name, tokenizer, peer in [
        ("SentencePiece, Mistral's", corpus.derived("tokenizer.model.v1", mistral), "sentencepiece"),
        ("SentencePiece, with NFKC", corpus.derived("nfkc.model", trained, corpus.head(MB).text), "sentencepiece"),
        ("tekken", corpus.derived("tekken_240911.json", mistral), "mistral-common"),
    ]:
        case = batch_contest(name, corpus.head(20 * MB), 10, [peer], tokenizer, call="encode_ordinary")
        case.oracle = case.rivals[peer]
        yield case


@row(text=False)
def windows(corpus):
    """`bpe encode` to windows of 512 tokens in Parquet, against the token file."""
    encode = ["encode", corpus.trained("dna", preset="dna"), corpus.file]
    ours, token_file = Command([*encode, "-o", "rows.parquet", "--window", 512]), Command([*encode, "-o", "out.npy"])
    yield Case("windows", corpus, ours, {"token file": token_file}, Target(1 / 2))


@row()
def decode(corpus):
    """decode of a list and of an array, to a string."""
    part = corpus.head(10 * MB)
    arguments = {"tokenizer": part.tokenizer, "tokens": part.tokens}
    yield contest("decode a list", part, 1, peers_with("decode"), "decode", **arguments, array=False)
    yield contest("decode an array", part, 2, peers_with("decode"), "decode", **arguments, array=True)


@row(dna=False)
def load(corpus):
    """Loading GPT-2 in a warm process, up to its first ids."""
    peers = [peer for peer in peers_with("encode") if peer != "tiktoken"]  # it cannot read the file by itself
    yield contest("load GPT-2", corpus.tiny, 1, peers, "load", tokenizer=corpus.tokenizer)


@row(dna=False)
def published(corpus):
    """encode_batch with five published tokenizers and the Llama-2 and DeepSeek layouts, against tokenizers 1.0."""
    tokenizers = {name: corpus.published(name) for name in PUBLISHED}
    tokenizers |= {"Llama-2 layout": corpus.layout(layouts.llama2), "DeepSeek layout": corpus.layout(layouts.deepseek)}
    for name, tokenizer in tokenizers.items():
        yield batch_contest(name, corpus.head(IN_MEMORY), 1, [TOKENIZERS_1], tokenizer)


@row()
def spans(corpus):
    """encode_batch with spans, against tokenizers 0.23."""
    yield batch_contest("spans", corpus.head(10 * MB), 10, peers_with("spans"), corpus.tokenizer, call="spans")


@row(dna=False)
def formats(corpus):
    """`bpe train` on each format of records against flat JSON Lines, and on others against plain text."""
    part = corpus.head(IN_MEMORY)

    def training(file, make, *options):
        return train_command(part, part.derived(file, make, part.text), *options)

    plain, flat = train_command(part, part.text), training("texts.jsonl", writers.write_records)
    yield Case("JSON Lines", part, flat, {"plain text": plain}, Target(1 / 2))
    for name, *job in [
        ("nested JSON Lines", "nested.jsonl", writers.write_nested, "--field=meta.body"),
        ("chat messages", "chats.jsonl", writers.write_chats, "--field=messages[].content"),
        ("JSON array", "texts.json", writers.write_records, "--field=text"),
        ("CSV", "texts.csv", writers.write_records, "--field=text"),
        ("TSV", "texts.tsv", writers.write_records, "--field=text"),
        ("Parquet", "texts.parquet", writers.write_records),
        ("Arrow", "texts.arrow", writers.write_records),
        ("saved by datasets", "dataset", writers.write_dataset),
    ]:
        yield Case(name, part, training(*job), {"JSON Lines": flat}, Target(1 / 1.5))
    yield Case("gzip", part, training("text.txt.gz", writers.write_gzip), {"plain text": plain})
    yield Case("50,000 files", part, training("tree", writers.write_tree), {"plain text": plain})


@row()
def presets(corpus):
    """Training and encoding with the other presets and a custom pattern, against the gpt2 preset."""
    part, target = corpus.head(IN_MEMORY), Target(1 / 1.5)
    others = {name: {"preset": name} for name in (["dna"] if corpus.dna else OTHER_PRESETS)}
    others |= {} if corpus.dna else {"custom pattern": {"pattern": CUSTOM_PATTERN}}

    def jobs(name, options):
        training = own("train", part, vocab_size=part.vocab_size, **options)
        return training, own("encode_files", part, tokenizer=corpus.trained(name, **options))

    baselines = jobs("gpt2", {"preset": "gpt2"})
    for name, options in others.items():
        for work, ours, baseline in zip(["train", "encode"], jobs(name, options), baselines, strict=True):
            yield Case(f"{work}, {name}", part, ours, {"gpt2": baseline}, target)


@row()
def threads(corpus):
    """Two threads against one, stage by stage, and the serial share that Amdahl's law infers."""
    preset, tokenizer = default_preset(corpus), corpus.tokenizer
    for name, part, speedup, options in [
        ("count", corpus, 1.7, {"preset": preset}),
        ("learn", corpus, None, {"preset": preset, "vocab_size": corpus.vocab_size}),
        ("encode_batch", corpus.head(IN_MEMORY), 1.7, {"tokenizer": tokenizer}),
        ("encode_files", corpus, 1.7, {"tokenizer": tokenizer}),
    ]:
        one, two = (own(name, part, threads=count, **options) for count in (1, 2))
        yield Case(name, part, two, {"one thread": one}, Target(speedup), doubles_threads=True)


@row()
def experiments(corpus):
    """evaluate and prune against encoding; extend, a sweep of eight sizes and superwords against training."""
    part, tokenizer = corpus.head(IN_MEMORY), corpus.tokenizer
    options = {"preset": "dna" if corpus.dna else "gpt2", "vocab_size": part.vocab_size}
    encoding = {"encoding": own("encode_files", part, tokenizer=tokenizer)}
    training = {"training": own("train", part, **options)}
    yield Case("evaluate", part, own("evaluate", part, tokenizer=tokenizer), encoding, Target(1 / 2))
    yield Case("prune", part, own("prune", part, tokenizer=tokenizer), encoding)
    yield Case("extend", part, own("extend", part, tokenizer=tokenizer, add=3000), training, Target(1 / 2))
    yield Case("sweep", part, own("sweep", part, **options), training, Target(1 / 1.3))
    if not corpus.dna:
        lines = {"tokenizer": corpus.layout(layouts.llama2), "documents": "line"}
        by_lines = {"encoding": own("encode_files", part, **lines)}
        yield Case("evaluate, Llama-2 layout by lines", part, own("evaluate", part, **lines), by_lines, Target(1 / 2))
        superwords = train_command(part, part.text, "--superword-from", part.vocab_size * 4 // 5)
        yield Case("superwords", part, superwords, {"training": train_command(part, part.text)}, Target(megabytes=2000))


@row()
def calls(corpus):
    """The remaining public calls, on a tiny input and on 10 MB."""
    loaded = {"tokenizer": corpus.tokenizer}
    for part in corpus.heads(corpus.tiny.size, 10 * MB):
        for name in "encode_batch", "tokenize", "decode_batch", "decode_stream":
            yield Case(name, part, own(name, part, **loaded))
        yield Case("dropout", part, own("encode_batch", part, **loaded, dropout=0.1))
        yield Case("padding", part, own("encode_batch", part, **loaded, padding=True))
        training = own("train_from_iterator", part, preset="gpt2", vocab_size=part.vocab_size)
        yield Case("train_from_iterator", part, training)
    for name in "save", "pickling":
        yield Case(name, corpus.tiny, own(name, corpus.tiny, **loaded))


@row()
def commands(corpus):
    """Every command as a whole process, on a tiny input, on 10 MB and on the whole corpus."""
    preset = default_preset(corpus)
    tokenizer = corpus.trained(preset, preset=preset) if corpus.dna else corpus.tokenizer
    for part in corpus.heads(corpus.tiny.size, 10 * MB, corpus.size):
        target = Target(seconds=1 if part.size == corpus.tiny.size else None, megabytes=None if part.dna else 600)
        experiment = part.derived("experiment.toml", writers.write_experiment, part.file, preset, part.vocab_size)
        yield Case("bpe train", part, train_command(part, part.file, "--preset", preset), target=target)
        yield Case("bpe encode", part, Command(["encode", tokenizer, part.file, "-o", "out.npy"]), target=target)
        for arguments in [
            ["decode", part.tokenizer, part.tokens],
            ["count", part.file, "--preset", preset, "-o", "out.counts"],
            ["eval", tokenizer, "--on", part.file],
            ["extend", tokenizer, part.file, "--add", 1000, "-o", "out.json"],
            ["prune", tokenizer, part.file, "--vocab-size", 400, "-o", "out.json"],
            ["run", experiment, "-o", "out"],
        ]:
            yield Case(f"bpe {arguments[0]}", part, Command(arguments))
    yield Case("bpe inspect", corpus.tiny, Command(["inspect", tokenizer]))
    yield Case("bpe edit", corpus.tiny, Command(["edit", tokenizer, "--add-special", "<|new|>", "-o", "out.json"]))
    yield Case("bpe convert", corpus.tiny, Command(["convert", corpus.tokenizer, "--to", "tiktoken", "-o", "out"]))


@row()
def start_up(corpus):
    """`bpe --help`; and first and later runs on 200 kB, against importing NumPy."""
    part, target = corpus.head(200_000), Target(1 / 2, megabytes=60)
    numpy = {"import numpy": Command([], program=("-c", "import numpy"))}
    tokenizers = {f"{part.vocab_size:,} tokens": part.trained("default")}
    tokenizers |= {} if corpus.dna else {"GPT-2": corpus.tokenizer}
    yield Case("bpe --help", part, Command(["--help"]), target=Target(seconds=0.15))
    for which, first_run in ("first", True), ("later", False):
        training = train_command(part, part.file, "--preset", default_preset(corpus), first_run=first_run)
        yield Case(f"{which} bpe train", part, training, numpy, target)
        for name, tokenizer in tokenizers.items():
            encoding = Command(["encode", tokenizer, part.file, "-o", "out.npy"], first_run=first_run)
            yield Case(f"{which} bpe encode, {name}", part, encoding, numpy, target)
