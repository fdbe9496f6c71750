"""Asking a pretrained language model which noun comes next.

torch and transformers are imported where they are used, so that the class can be imported and
documented without them.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from systematicity._guards.extras import require_extra


class Pretrained:
    """A causal transformer, in single precision on the CPU. It needs the extra ``transformers``.

    Parameters
    ----------
    name
        A model's name on the Hugging Face hub, from which it is downloaded once, or a folder.

    Examples
    --------
    >>> from systematicity.language_models import Pretrained
    >>> model = Pretrained("distilbert/distilgpt2")  # doctest: +SKIP
    >>> model.logits("John loves Mary.", ["Agent:"], [["John", "Mary"]]).shape  # doctest: +SKIP
    (1, 2)
    """

    def __init__(self, name: str | Path) -> None:
        require_extra("language_models.Pretrained", "transformers", "torch", "transformers")
        from transformers import AutoModelForCausalLM, AutoTokenizer

        try:
            self.network: Any = AutoModelForCausalLM.from_pretrained(name, dtype="float32")
            self.network.requires_grad_(False)
            self.tokenizer: Any = AutoTokenizer.from_pretrained(name)
        except OSError as error:
            raise OSError(
                f"Cannot load {str(name)!r}: check its spelling and your connection to "
                "huggingface.co, or give a folder that holds the model."
            ) from error

    def logits(
        self, prompt: str, questions: Sequence[str], nouns: Sequence[Sequence[str]]
    ) -> NDArray[np.float32]:
        """Ask each question by itself, on a new line after ``prompt``.

        Parameters
        ----------
        prompt, questions
            The text that all the questions share, and the text of each.
        nouns
            For each question, equally many candidates for the next token. A noun that is not one
            token is refused, since its logit could not be compared with the others.

        Returns
        -------
        ndarray
            The logits, as ``[question, noun]``.
        """
        import torch
        from torch.nn.utils.rnn import pad_sequence

        wanted = torch.tensor([[self._token(noun) for noun in row] for row in nouns])
        if len(wanted) != len(questions):
            raise ValueError(f"nouns has {len(wanted)} rows, for {len(questions)} questions")
        rows = self.tokenizer([f"{prompt}\n {question}" for question in questions]).input_ids
        longest, room = max(map(len, rows)), self.tokenizer.model_max_length
        if longest > room:
            raise ValueError(f"the text has {longest} tokens, but this model reads at most {room}")

        # The prompt is read once, and every question attends to its keys and values.
        shared = len(self.tokenizer(prompt).input_ids)
        start = torch.tensor([rows[0][:shared]])
        cache = self.network(start, use_cache=True, logits_to_keep=1).cache
        cache.batch_repeat_interleave(len(rows))
        # No token attends to a later one, so padding at the end changes nothing.
        tails = [torch.tensor(row[shared:]) for row in rows]
        ends, which = torch.tensor([len(tail) - 1 for tail in tails]).unique(return_inverse=True)
        said = self.network(pad_sequence(tails, batch_first=True), cache=cache, logits_to_keep=ends)
        return np.array(said.logits[range(len(rows)), which].gather(1, wanted).numpy())

    @contextmanager
    def inventing(self, nouns: Sequence[str], rng: np.random.Generator) -> Iterator[None]:
        """Inside a ``with`` block, give the ``nouns`` embeddings that training never saw.

        Each coordinate is drawn by ``rng`` from a Gaussian with its mean and spread over the nouns.

        Examples
        --------
        >>> with model.inventing(["John", "Mary"], np.random.default_rng(0)):  # doctest: +SKIP
        ...     logits = model.logits("John loves Mary.", ["Agent:"], [["John", "Mary"]])
        """
        table = self.network.get_input_embeddings().weight
        if table is not self.network.get_output_embeddings().weight:
            raise ValueError("invented nouns need a model whose input and output share embeddings")
        table, tokens = table.detach(), [self._token(noun) for noun in nouns]
        real = table[tokens]
        noise = real.new_tensor(rng.normal(size=real.shape))
        table[tokens] = real.mean(dim=0) + real.std(dim=0) * noise
        try:
            yield
        finally:
            table[tokens] = real

    def _token(self, noun: str) -> int:
        before, after = self.tokenizer(["Agent:", f"Agent: {noun}"]).input_ids
        if after[:-1] != before or after[-1] == self.tokenizer.unk_token_id:
            raise ValueError(f"{noun} is not one token for this model: choose another noun")
        return int(after[-1])
