import csv
import io
from base64 import b64decode
from html.parser import HTMLParser
from xml.etree import ElementTree

import pytest

from bpe_toolkit import evaluate, train_from_iterator
from bpe_toolkit.experiments.report import render_csv
from bpe_toolkit.experiments.tables import COLUMNS
from tests.oracles import CORPORA, FIXTURES

MARKUP = '</td><script>"$\\x$'


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.elements, self.texts, self.samples, self.legends, self.inside = [], [], [], [], []
        self.feed(path.read_text("utf-8").replace("<wbr>", ""))  # it only lets a line break

    def handle_starttag(self, tag, attributes):
        self.elements.append((tag, dict(attributes)))
        self.inside.append(tag)
        self.samples += [[]] * (tag == "pre")
        self.legends += [[]] * (tag == "figure")

    def handle_endtag(self, tag):
        while self.inside.pop() != tag:
            pass

    def handle_data(self, text):
        self.texts.append(text)
        if "pre" in self.inside:
            self.samples[-1].append(text)
        if "li" in self.inside:
            self.legends[-1].append(text)


def test_the_page_is_self_contained_and_users_text_stays_text(tmp_path):
    (tmp_path / "text.txt").write_text(f"{MARKUP} ж\u202e", "utf-8")
    whole = train_from_iterator([MARKUP], 280, pattern=r"\S+")
    tokenizers = {MARKUP: whole, "english": FIXTURES / "english.json"}
    evaluate(tokenizers, on={f"on {MARKUP}": tmp_path / "text.txt"}, html=tmp_path / "report.html")

    page = Page(tmp_path / "report.html")
    assert not {"script", "link", "iframe"} & {tag for tag, _ in page.elements}
    assert {MARKUP, f"on {MARKUP}"} <= set(page.texts)
    sources = [attributes["src"].split(",") for _, attributes in page.elements if "src" in attributes]
    assert [kind for kind, _ in sources] == ["data:image/svg+xml;base64"] * 3
    assert all(ElementTree.fromstring(b64decode(data)).tag.endswith("svg") for _, data in sources)

    assert page.samples[0] == ["\n", MARKUP, " ", "ж", r"\u202e"]
    assert "".join(page.samples[1]) == "".join(page.samples[0])
    titles = [attributes.get("title") for tag, attributes in page.elements if tag == "span"]
    assert " ".join(map(str, whole.encode("ж"))) in titles
    assert "unknown" in titles


def test_several_corpora_open_with_the_overview_and_each_plot_has_a_legend(tmp_path):
    tokenizers = {MARKUP: FIXTURES / "code.json", "dna": FIXTURES / "dna.json"}
    corpora = {"<script>": FIXTURES / "english.txt", "genome": CORPORA / "dna.fa"}
    rows = evaluate(tokenizers, on=corpora, html=tmp_path / "report.html")
    page = Page(tmp_path / "report.html")
    assert "script" not in {tag for tag, _ in page.elements}
    texts = [text.strip() for text in page.texts if text.strip()]
    table = texts[texts.index("Tokenizer") :]
    assert table[:8] == ["Tokenizer", "<script>", "genome", "Mean", MARKUP, *["1.000*"] * 3]
    assert table[10] == f"{rows[3]['tokens'] / rows[1]['tokens']:.3f}"
    assert page.legends == [[MARKUP, "dna"]] * 3 + [[MARKUP, "dna", "k-mers"]] + [[MARKUP, "dna"]] * 2


def test_text_without_tokens_still_has_a_report(tmp_path):
    (tmp_path / "blank.txt").write_text(" \n")
    evaluate(FIXTURES / "english.json", on=tmp_path / "blank.txt", html=tmp_path / "report.html")
    assert Page(tmp_path / "report.html").texts.count("-") == 8


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1", " =1"])
def test_formulas_stay_text_in_csv(text):
    data = render_csv([{"name": text, "number": -1}, {"other": 'a,"b"\nc'}]).decode()
    rows = list(csv.reader(io.StringIO(data)))
    assert rows == [["name", "number", "other"], [f"'{text}", "-1", ""], ["", "", 'a,"b"\nc']]


def test_a_small_loss_is_not_rounded_away():
    shown = [COLUMNS[-1].show({"round_trip_rate": rate}) for rate in (0, 1e-6, 0.5, 1 - 1e-6, 1)]
    assert shown == ["0.0%", "<0.1%", "50.0%", ">99.9%", "100.0%"]
