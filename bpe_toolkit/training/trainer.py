"""From counted words to a model: choose the alphabet, then learn the merges."""

from collections import Counter
from typing import NamedTuple

from bpe_toolkit._runtime.team import Team
from bpe_toolkit._runtime.workers import Workers
from bpe_toolkit.errors import OptionError
from bpe_toolkit.formats.byte_level import is_misread
from bpe_toolkit.model import BYTE_CHARACTERS, Model
from bpe_toolkit.text.alphabet import alphabet_of
from bpe_toolkit.training.counting.word_counts import WordCounts
from bpe_toolkit.training.first_tokens import alphabet_tokens, characters_in, with_tokens
from bpe_toolkit.training.merges.learner import Learner, StopCriteria
from bpe_toolkit.training.pipeline import Pipeline


class Trainer(NamedTuple):
    """Learns a vocabulary of one size for one pipeline."""

    pipeline: Pipeline
    vocab_size: int
    max_token_length: int | None
    alphabet: str | None
    limit_alphabet: int | None

    def check(self) -> None:
        """Refuse a size or a limit that leaves no room for the first tokens, as far as the text has no say in them."""
        full = self._full_alphabet
        if self.alphabet == "full" and not full and (size := len(self._known_characters)):
            raise OptionError(f"the full alphabet has {size} characters, over the limit of {self.limit_alphabet}")
        self._first_model(self._alphabet_tokens(Counter({(character, 0): 1 for character in full})))

    def learn(self, words: WordCounts, min_count: int, workers: Workers) -> Model:
        """Merge pairs that have at least this count. The words' memory is reused if the caller keeps no reference."""
        raw_bytes = self.pipeline.splitter().raw_bytes
        seen = Counter({(character, 0): 1 for character in self._full_alphabet})
        tokens = self._alphabet_tokens(seen or characters_in(words, self.pipeline.model, raw_bytes))
        model = self._first_model(tokens)
        # As in Hugging Face, a special token of one character is a symbol even if the limit cut it from the alphabet.
        alphabet = alphabet_of(model, model.vocab, raw_bytes)
        reserved = {token.content for token in model.added_tokens} | {model.unk_token or ""}
        reserved -= set(filter(is_misread, reserved) if model.byte_level else ())  # a merge would mean other bytes
        stop = StopCriteria(self.vocab_size - model.id_limit, min_count, self.max_token_length, reserved - set(tokens))
        with Team(workers.threads) as team, workers.progress_bar("Learning", stop.new_tokens, " merges") as advance:
            learner = Learner(model, words, alphabet, stop, team)
            del words
            return learner.learn(advance)

    @property
    def _known_characters(self) -> str:
        return BYTE_CHARACTERS if self.pipeline.model.byte_level else self.pipeline.letters

    @property
    def _full_alphabet(self) -> str:
        """The characters to start from whatever the text, or none if the text decides."""
        known = self._known_characters
        return "" if self.alphabet == "seen" or (self.limit_alphabet or len(known)) < len(known) else known

    def _alphabet_tokens(self, seen: Counter[tuple[str, int]]) -> list[str]:
        return alphabet_tokens(self.pipeline.model, seen, self.limit_alphabet, every_form=self.alphabet != "seen")

    def _first_model(self, tokens: list[str]) -> Model:
        model = with_tokens(self.pipeline.model, tokens)
        if model.id_limit > self.vocab_size:
            least = f"{model.id_limit}" if tokens else f"more than {model.id_limit}"
            raise OptionError(
                f"a vocabulary of {self.vocab_size} is too small: the alphabet and the special tokens need {least}"
            )
        return model
