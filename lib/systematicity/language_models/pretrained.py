"""Asking a pretrained language model which answer comes next.

torch and transformers are imported where they are used, so that the class can be imported and
documented without them.
"""

import copy
import functools
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import takewhile
from os.path import expanduser
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from systematicity._guards.extras import require_extra

Rows = Sequence[Sequence[str]]

# Keys and values can be reused exactly. Not every model can go on from a recurrent state.
REUSABLE = {"DynamicLayer", "DynamicSlidingWindowLayer"}


class Pretrained:
    """A causal language model, in single precision on the CPU. Needs the extra ``transformers``.

    Parameters
    ----------
    name
        A model's name on the Hugging Face hub, from which it is downloaded once, or a folder. It
        may be of any architecture that predicts the next token from the earlier ones alone.
    revision
        A branch, tag or commit on the hub, such as a step of training. The default is the latest.

    Examples
    --------
    >>> from systematicity.language_models import Pretrained
    >>> model = Pretrained("distilbert/distilgpt2")  # doctest: +SKIP
    >>> prompt, nouns = "A wug bit a giraffe.", ["wug", "giraffe"]
    >>> model.log_probabilities(prompt, ["The biter is the"], [nouns]).shape  # doctest: +SKIP
    (1, 2)
    """

    def __init__(self, name: str | Path, revision: str | None = None) -> None:
        require_extra("language_models.Pretrained", "transformers", "torch", "transformers")
        from transformers import AutoModelForCausalLM, AutoTokenizer

        name = expanduser(name)
        try:
            loaded: Any = AutoModelForCausalLM.from_pretrained(
                name, revision=revision, dtype="float32", output_loading_info=True
            )
            self.tokenizer: Any = AutoTokenizer.from_pretrained(name, revision=revision)
        except (OSError, ValueError) as error:
            raise OSError(
                f"Cannot load {name!r} as a causal language model with a tokenizer: check its name "
                "and revision and your connection to huggingface.co, or give a folder with both."
            ) from error
        self.network, report = loaded
        self._invented: list[str] = []

        plain = self.tokenizer.encode("a", add_special_tokens=False)
        if not plain or len(self.tokenizer) <= len(self.tokenizer.all_special_ids):
            raise OSError(f"{name!r} has no tokenizer: save one there, with save_pretrained")
        # A token that opens every text is kept. One that closes it would come before the answer.
        marked = self.tokenizer.encode("a")
        self._opening = marked[: marked.index(plain[0])]

        first, second = (self._read([1, 2, last]).logits[0, 0] for last in (3, 4))
        if not first.allclose(second, rtol=1e-4, atol=1e-4):  # well above round-off
            raise ValueError(f"{name!r} is not causal: like BERT, it reads later tokens too")
        if report["missing_keys"]:
            raise ValueError(f"{name!r} has no trained weights for {min(report['missing_keys'])}")

    def log_probabilities(
        self, prompt: str, questions: Sequence[str], answers: Rows
    ) -> NDArray[np.float32]:
        """Ask each question by itself, on a new line after ``prompt``, and score its answers.

        The model reads ``f"{prompt}\\\\n {question} {answer}"``, with one space before the answer
        however many you gave. An answer's score is the sum of its tokens' log probabilities, so
        a longer answer tends to score lower.

        Parameters
        ----------
        prompt, questions
            The text that all the questions share, which may be empty, and the text of each.
        answers
            For each question, equally many candidates, each of any length.

        Returns
        -------
        ndarray
            The natural logarithms, as ``[question, answer]``.
        """
        return self._score(prompt, questions, answers, as_logits=False)

    def logits(self, prompt: str, questions: Sequence[str], nouns: Rows) -> NDArray[np.float32]:
        """As :meth:`log_probabilities`, but the raw scores of nouns that are one token each.

        The two methods agree on the difference between any two nouns.

        Parameters
        ----------
        prompt, questions
            The text that all the questions share, which may be empty, and the text of each.
        nouns
            For each question, equally many candidates for the next token.

        Returns
        -------
        ndarray
            The logits, as ``[question, noun]``.
        """
        return self._score(prompt, questions, nouns, as_logits=True)

    @contextmanager
    def inventing(self, nouns: Sequence[str], rng: np.random.Generator) -> Iterator[None]:
        """Inside a ``with`` block, give the ``nouns`` embeddings that training never saw.

        Each noun must be one token. Each coordinate is drawn by ``rng`` from a Gaussian with its
        mean and spread over the nouns. A noun with no space before it, as at the start of a line,
        would be another token, so it is given a space.

        Examples
        --------
        >>> with model.inventing(["John", "Mary"], np.random.default_rng(0)):  # doctest: +SKIP
        ...     logits = model.logits("John loves Mary.", ["Agent:"], [["John", "Mary"]])
        """
        table = self.network.get_input_embeddings().weight
        if table is not self.network.get_output_embeddings().weight:
            raise ValueError("invented nouns need a model whose input and output share embeddings")
        if isinstance(nouns, str) or len(set(nouns)) < 2:
            raise ValueError(f"a spread needs a list of two nouns or more, not {nouns!r}")
        tokens = [self._split("Agent:", noun, one_token=True)[1][0] for noun in nouns]
        table, before = table.detach(), self._invented
        real = table[tokens]
        noise = real.new_tensor(rng.normal(size=real.shape))
        table[tokens] = real.mean(dim=0) + real.std(dim=0) * noise
        self._invented = [*before, *nouns]
        try:
            yield
        finally:
            table[tokens], self._invented = real, before

    def _score(
        self, prompt: str, questions: Sequence[str], answers: Rows, as_logits: bool
    ) -> NDArray[np.float32]:
        shape = np.array(answers, dtype=object).shape
        if isinstance(questions, str) or shape[:-1] != (len(questions),) or 0 in shape:
            raise ValueError(
                "give a list of questions, and for each a list of equally many answers, "
                f"not {questions!r:.80} and {answers!r:.80}"
            )
        pairs = [
            self._split(f"{prompt}\n {question}", answer, one_token=as_logits)
            for question, row in zip(questions, answers, strict=True)
            for answer in row
        ]
        longest = max(len(asked + answer[:-1]) for asked, answer in pairs)
        config = self.network.config.get_text_config()
        room = getattr(config, "max_position_embeddings", self.tokenizer.model_max_length)
        if longest > room:
            raise ValueError(f"the text has {longest} tokens, but this model reads at most {room}")

        # The tokens that all the questions share are read once, where the model allows it.
        places = zip(*(asked[:-1] for asked, _ in pairs), strict=False)
        shared = [place[0] for place in takewhile(lambda place: len(set(place)) == 1, places)]
        cache = shared and self._read(shared, use_cache=True, logits_to_keep=1).get("cache")
        if not {type(layer).__name__ for layer in getattr(cache, "layers", [None])} <= REUSABLE:
            shared, cache = [], None

        @functools.lru_cache(maxsize=1)  # a question's answers of one token need only one reading
        def predict(tokens: tuple[int, ...], count: int) -> Any:
            said = self._read(tokens, cache=copy.deepcopy(cache), logits_to_keep=count)
            logits = said.logits[0, -count:]
            return logits if as_logits else logits.log_softmax(dim=-1)

        scores = []
        for asked, answer in pairs:
            said = predict((*asked[len(shared) :], *answer[:-1]), len(answer))
            scores.append(said[range(len(answer)), answer].sum().item())
        return np.array(scores, dtype=np.float32).reshape(shape)

    def _split(self, question: str, answer: str, one_token: bool) -> tuple[list[int], list[int]]:
        """The tokens of the question and of the answer, as they are cut when read together."""
        question = question.rstrip(" ")  # the space belongs to the answer's first token
        asked, whole = self._encode(question), self._encode(f"{question} {answer.strip()}")
        tokens = whole[len(asked) :]
        unknown = not answer.strip() or self.tokenizer.unk_token_id in tokens
        if one_token and (unknown or len(tokens) != 1):
            raise ValueError(f"{answer} is not one token for this model: try log_probabilities")
        if unknown or whole[: len(asked)] != asked:
            raise ValueError(f"this model cannot spell '{answer}' after its question: reword it")
        return asked, tokens

    def _encode(self, text: str) -> list[int]:
        for noun in self._invented:
            text = re.sub(rf"(?<![\w ])(?={re.escape(noun)}\b)", " ", text)
        return [*self._opening, *self.tokenizer.encode(text, add_special_tokens=False)]

    def _read(self, tokens: Sequence[int], **options: Any) -> Any:
        import torch

        with torch.no_grad():
            return self.network(torch.tensor([tokens]), **options)
