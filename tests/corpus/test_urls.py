"""Inputs at URLs, from servers of our own on the loopback address."""

import base64
import gzip
import json
import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import boto3
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from distributed import LocalCluster
from moto.server import ThreadedMotoServer

from bpe_toolkit import CorpusError, OptionError, encode_files, train
from bpe_toolkit.corpus.urls import public_name
from tests.corpus.reading import read, write
from tests.oracles import CORPORA

DOCUMENTS = (CORPORA / "multilingual.txt").read_text("utf-8").split("\n") * 6
EXPECTED = [document.encode() for document in DOCUMENTS]
NAMES = ["a.jsonl", "b.jsonl.gz", "c.parquet"]
LOOPBACK = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": 50}
PASSWORD, SIGNATURE = "hunter2secret", "0123signed"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("served")
    lines = "".join(json.dumps({"text": document}) + "\n" for document in DOCUMENTS).encode()
    write(folder / "data" / "a.jsonl", lines)
    write(folder / "data" / "b.jsonl.gz", gzip.compress(lines, 1))
    pq.write_table(pa.table({"text": DOCUMENTS}), folder / "data" / "c.parquet", row_group_size=2000)
    write(folder / "data" / "README.md", "About")
    write(folder / "data" / ".env", "KEY=1")
    write(folder / "page.txt", "<!DOCTYPE html><p>Sign in")
    return folder


class Handler(SimpleHTTPRequestHandler):
    """Python's own server, which ignores ranges. A prefix of the path asks for a password, or for a fault."""

    def send_head(self):
        _, self.mode, self.path = self.path.split("/", 2)
        login = "Basic " + base64.b64encode(f"reader:{PASSWORD}".encode()).decode()
        if self.mode == "private" and self.headers["Authorization"] != login:
            return self.send_error(401)
        return self.send_error(503) if self.mode == "busy" and self.command == "GET" else super().send_head()

    def send_header(self, name, value):
        if name == "Content-Length" and self.mode == "encoded":
            super().send_header("Content-Encoding", "gzip")
        if not (name == "Content-Length" and self.mode == "unsized"):
            super().send_header(name, value)

    def copyfile(self, source, target):
        data = source.read()
        target.write(data[: data.index(b"\n", len(data) // 2) + 1] if self.mode == "cut" else data)

    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def web(folder):
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=folder)) as server:
        server.handle_error = lambda *_: None  # a client may hang up once it has seen a file's head
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.fixture(scope="module")
def bucket(folder):
    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    settings = {"ACCESS_KEY_ID": "key", "SECRET_ACCESS_KEY": "secret", "DEFAULT_REGION": "us-east-1"}
    settings |= {"ENDPOINT_URL": "http://{}:{}".format(*server.get_host_and_port()), "EC2_METADATA_DISABLED": "true"}
    with pytest.MonkeyPatch.context() as patch:
        for name, value in settings.items():
            patch.setenv(f"AWS_{name}", value)
        client = boto3.client("s3")
        client.create_bucket(Bucket="corpus")
        client.put_object(Bucket="corpus", Key="data/")  # as a web console marks a folder
        for path in (folder / "data").iterdir():
            client.put_object(Bucket="corpus", Key=f"data/{path.name}", Body=path.read_bytes())
        yield "s3://corpus"
    server.stop()


@pytest.mark.parametrize("name", NAMES)
def test_a_url_gives_the_documents_of_the_file(web, bucket, name):
    for root in f"{web}/plain", f"{web}/unsized", bucket:
        assert read(f"{root}/data/{name}") == EXPECTED


def test_an_archive_that_the_server_calls_encoded_is_decompressed_once(web):
    assert read(f"{web}/encoded/data/b.jsonl.gz") == EXPECTED


def test_a_wildcard_matches_no_hidden_file(web, bucket):
    for root in f"{web}/plain", bucket:
        assert read(f"{root}/data/.e*") == [b"KEY=1"]
        with pytest.raises(CorpusError, match="no file is there"):
            read(f"{root}/data/*env")


def test_folders_and_globs(web, bucket):
    assert read(f"{bucket}/data") == read(f"{bucket}/data/") == EXPECTED * 3
    assert read(f"{bucket}/data", include="*.parquet") == read(f"{bucket}/*/*.gz") == EXPECTED
    assert read(f"{web}/plain/data/*.jsonl*") == EXPECTED * 2
    with pytest.raises(CorpusError, match=r"\*\.csv: no file is there"):
        read(f"{bucket}/data/*.csv")


def test_a_url_may_lead_into_a_zip(folder, tmp_path):
    assert read(f"zip://*.parquet::{shutil.make_archive(tmp_path / 'a', 'zip', folder / 'data')}") == EXPECTED


def test_a_wrong_option_shows_no_credentials():
    url = f"https://me:{PASSWORD}@127.0.0.1"
    for inputs, options in ({"inputs": [url, 5]}, {}), (None, {"corpora": url}):
        with pytest.raises(OptionError) as raised:
            train(inputs, 300, **options)
        assert PASSWORD[:2] not in str(raised.value)


def test_only_an_input_may_be_a_url(bpe, tmp_path):
    url = f"https://me:{PASSWORD}@127.0.0.1/a.npy"
    train(write(tmp_path / "a.txt", "a"), 257, out=tmp_path / "a.json")
    for arguments in ("inspect", url), ("decode", tmp_path / "a.json", url):
        error = bpe(*arguments).stderr
        assert "https://127.0.0.1/a.npy" in error and "download it first" in error


def test_workers_open_their_own_urls(folder, web, tmp_path):
    urls, files = [f"{web}/plain/data/{name}" for name in NAMES], [folder / "data" / name for name in NAMES]
    tokenizer = train(files, 400)
    with LocalCluster(n_workers=1, processes=False, protocol="tcp", **LOOPBACK) as cluster:
        options = {"scheduler": cluster.scheduler_address}
        assert train(urls, 400, **options).merges == tokenizer.merges
        remote = encode_files(tokenizer, urls, tmp_path / "remote.npy", **options)
    assert remote.ids.tolist() == encode_files(tokenizer, files, tmp_path / "local.npy").ids.tolist()


@pytest.mark.parametrize(
    "path", [*(f"cut/data/{name}" for name in NAMES), "busy/data/a.jsonl", "plain/missing.txt", "plain/page.txt"]
)
def test_a_failed_download_is_an_error_and_writes_nothing(web, bpe, tmp_path, path):
    result = bpe("train", f"{web}/{path}", "--vocab-size", 300, "-o", tmp_path / "out")
    (line,) = result.stderr.splitlines()
    assert result.exit_code == 1 and line.startswith(f"Error: {web}/{path}: ") and not list(tmp_path.iterdir())


def test_credentials_are_used_and_never_shown_or_saved(web, bpe, tmp_path):
    root = web.replace("//", f"//reader:{PASSWORD}@")
    url, out = f"{root}/private/data/a.jsonl?signature={SIGNATURE}", tmp_path / "out"
    results = [
        bpe("train", url, "--vocab-size", 300, "-o", out, "--json"),
        bpe("encode", out, url, "-o", tmp_path / "ids", "--json"),
        bpe("extend", out, url, "--check", url, "--add", 5, "-o", tmp_path / "more", "--json"),
        bpe("eval", out, "--on", url, "--html", tmp_path / "report.html", "--json"),
        bpe("count", f"{root}/private/data/*.gz", "-o", tmp_path / "a.counts", "--json"),
        *(bpe("count", url.replace(*change), "-o", tmp_path / "b.counts") for change in FAULTS),
    ]
    assert [result.exit_code for result in results] == [0] * 5 + [1] * len(FAULTS)
    written = [path.read_bytes().decode("latin-1") for path in tmp_path.rglob("*") if path.is_file()]
    for text in (*written, *(result.output for result in results)):
        assert PASSWORD not in text and SIGNATURE not in text


FAULTS = [("private", "cut"), ("private", "busy"), ("a.jsonl", "b.txt"), ("reader", "other"), ("http", "nonsense")]


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        ("https://token@host/a.txt", "https://host/a.txt"),
        ("https://me:p@ss?word@host:80/a.txt?key=1", "https://host:80/a.txt"),
        ("https://me:pass/word@host/a.txt", "https://host/a.txt"),
        ("https://host/a.txt#token", "https://host/a.txt"),
        ("https://host:80/a@b.txt", "https://host:80/a@b.txt"),
        ("zip://a.txt::sftp://me:secret@host/a.zip", "zip://a.txt::sftp://host/a.zip"),
        ("az://box/a?.txt", "az://box/a?.txt"),
        ("az://box/a.txt?sv=1&sig=secret", "az://box/a.txt"),
        ("hf://datasets/owner/name@main/a.txt", "hf://datasets/owner/name@main/a.txt"),
        ("me:local@file?.txt", "me:local@file?.txt"),
    ],
)
def test_public_names(url, shown):
    assert public_name(url) == shown
