"""hf:OWNER/NAME, against a Hub on the loopback interface and a cache of the test's own."""

import json
import threading
from hashlib import sha256
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

import huggingface_hub
import pytest
from huggingface_hub import HfApi, constants

from bpe_toolkit import BpeError, Tokenizer, convert
from bpe_toolkit.formats.chat_templates import templates_in
from tests.formats.documents import added, document

TOKENIZER = json.dumps(document(added_tokens=[added("<|endoftext|>", 258), added("<end>", 259)]))
MAIN = {
    "tokenizer.json": TOKENIZER,
    "tokenizer_config.json": json.dumps({"eos_token": "<end>"}),
    "chat_template.jinja": "{{ 1 }}",
    "additional_chat_templates/tool_use.jinja": "{{ 2 }}",
}
REVISIONS = {"main": MAIN, "refs/pr/1": {"tokenizer.json": TOKENIZER}}
COMMITS = {revision: sha256(revision.encode()).hexdigest()[:40] for revision in REVISIONS}


class Hub(BaseHTTPRequestHandler):
    """Serves the repository a/b. The server's `faults` has a status for each name that is to fail."""

    def do_GET(self):
        route, _, rest = urlsplit(self.path).path.removeprefix("/api/models").removeprefix("/a/b/").partition("/")
        revision, _, name = map(unquote, rest.partition("/"))
        if revision not in REVISIONS:
            return self.answer(404, {"X-Error-Code": "RevisionNotFound"})
        files, headers = REVISIONS[revision], {"X-Repo-Commit": COMMITS[revision]}
        listed = [{"type": "file", "path": file, "size": 1, "oid": "0"} for file in files if file.startswith(name)]
        if name in self.server.faults:
            return self.answer(self.server.faults[name], {})
        if route == "tree" and listed:
            return self.answer(200, {}, json.dumps(listed))
        if route == "resolve" and name in files:
            return self.answer(200, headers | {"ETag": sha256(files[name].encode()).hexdigest()}, files[name])
        return self.answer(404, {} if self.server.is_mirror else headers | {"X-Error-Code": "EntryNotFound"})

    do_HEAD = do_GET

    def answer(self, status, headers, body=""):
        self.send_response(status)
        for name, value in (headers | {"Content-Length": len(body.encode())}).items():
            self.send_header(name, value)
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body.encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(tmp_path, monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.faults, server.is_mirror = {}, False
        endpoint = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setattr(constants, "ENDPOINT", endpoint)
        monkeypatch.setattr(
            constants, "HUGGINGFACE_CO_URL_TEMPLATE", endpoint + "/{repo_id}/resolve/{revision}/{filename}"
        )
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "cache"))
        monkeypatch.setattr(constants, "HF_HUB_ETAG_TIMEOUT", constants.DEFAULT_ETAG_TIMEOUT)  # for this server
        monkeypatch.setattr(huggingface_hub, "list_repo_tree", HfApi(endpoint, False).list_repo_tree)
        monkeypatch.setattr("time.sleep", lambda _: None)  # the client's waits between tries
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


def test_a_revision_has_its_own_files(hub):
    main = Tokenizer.from_file("hf:a/b")
    assert (main.eos_id, templates_in(main._model.config)) == (259, {"default": "{{ 1 }}", "tool_use": "{{ 2 }}"})
    assert Tokenizer.from_file("hf:a/b@refs/pr/1").eos_id == Tokenizer.from_pretrained("a/b@refs/pr/1").eos_id == 258
    assert Tokenizer.from_file("hf://a/b@refs/pr/1").eos_id == 258  # as an input's URL is written
    for source, message in {"hf:a/b@v9": "check the revision", "hf:a/b@": "no revision after"}.items():
        with pytest.raises(BpeError, match=f"^{source}: .*{message}"):
            Tokenizer.from_file(source)


@pytest.mark.parametrize("status", [403, 429, 500, 503])
@pytest.mark.parametrize(
    "name", ["tokenizer_config.json", "chat_template.jinja", "special_tokens_map.json", "additional_chat_templates"]
)
def test_a_failure_is_not_an_absence(hub, bpe, tmp_path, name, status):
    hub.faults[name] = status
    done = bpe("convert", "hf:a/b", "-o", tmp_path / "out")
    assert done.exit_code == 1 and f"{name} (HTTP {status})" in done.stderr
    assert not (tmp_path / "out").exists()


def test_offline_a_file_that_was_never_asked_for_is_an_error(hub, monkeypatch):
    huggingface_hub.hf_hub_download("a/b", "tokenizer.json")
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    with pytest.raises(BpeError, match=r"cannot download tokenizer_config\.json"):
        Tokenizer.from_file("hf:a/b")


@pytest.mark.parametrize("is_mirror", [False, True])
@pytest.mark.parametrize("source", ["hf:a/b", "hf:a/b@refs/pr/1"])
def test_what_loaded_once_loads_without_the_hub(hub, monkeypatch, source, is_mirror):
    hub.is_mirror = is_mirror
    config = Tokenizer.from_file(source)._model.config
    hub.faults = dict.fromkeys([*MAIN, "additional_chat_templates", "added_tokens.json", "config.json"], 503)
    assert Tokenizer.from_file(source)._model.config == config
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    assert Tokenizer.from_file(source)._model.config == config


def test_the_cache_is_never_written_into(hub, tmp_path):
    path = tmp_path / "cache" / "models--a--b" / "snapshots" / COMMITS["main"] / "tokenizer.json"
    tokenizer = Tokenizer.from_file("hf:a/b")
    (tmp_path / "link.json").symlink_to(path)
    for out, to in [(path, "hf"), (path.parent, "hf"), (tmp_path / "link.json", "hf"), (path.parent, "tiktoken")]:
        with pytest.raises(BpeError, match="cache"):
            convert(tokenizer, out, to)
    assert path.read_text() == TOKENIZER
