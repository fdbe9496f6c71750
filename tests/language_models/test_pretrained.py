"""Scoring names, with a tiny model in a folder, so that nothing is downloaded."""

import os
import subprocess
import sys

import numpy as np
import pytest
import torch
from tokenizers import Tokenizer, models, pre_tokenizers
from transformers import GPT2Config, GPT2LMHeadModel, PreTrainedTokenizerFast

from systematicity import language_models

WORDS = ["?", "John", "Mary", "Eve", "loves", "Agent", "To", "whom", ":", "."]
PROMPT, PAIR = "Eve loves John. Agent: Eve", ["John", "Mary"]


def tiny(folder, **options):
    words = Tokenizer(models.WordLevel({word: i for i, word in enumerate(WORDS)}, "?"))
    words.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer = PreTrainedTokenizerFast(tokenizer_object=words, unk_token="?", model_max_length=32)
    tokenizer.save_pretrained(folder)
    sizes = {"n_positions": 32, "n_embd": 8, "n_layer": 2, "n_head": 2, "initializer_range": 0.5}
    config = GPT2Config(vocab_size=len(WORDS), bos_token_id=0, eos_token_id=0, **sizes, **options)
    with torch.random.fork_rng():
        torch.manual_seed(0)
        GPT2LMHeadModel(config).save_pretrained(folder)
    return language_models.Pretrained(folder)


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return tiny(tmp_path_factory.mktemp("model"))


def test_questions_of_unequal_length_score_as_they_would_alone(model):
    questions = ["Mary loves John. To whom:", "Agent:", "John loves Mary. Agent:"]
    names = [PAIR, ["Eve", "John"], PAIR[::-1]]
    together = model.logits(PROMPT, questions, names)
    for question, row, scores in zip(questions, names, together, strict=True):
        tokens = torch.tensor([model.tokenizer(f"{PROMPT}\n {question}").input_ids])
        alone = model.network(tokens).logits[0, -1, [WORDS.index(name) for name in row]]
        np.testing.assert_allclose(scores, alone.detach(), atol=1e-5)  # single precision


@pytest.mark.parametrize("name", ["Mary Eve", "Vivian", ""])
def test_a_noun_that_is_not_one_known_token_is_refused_by_name(model, name):
    with pytest.raises(ValueError, match=f"^{name} is not one token"):
        model.logits(PROMPT, ["Agent:"], [["John", name]])


def test_each_question_needs_its_nouns(model):
    with pytest.raises(ValueError, match="1 rows, for 2 questions"):
        model.logits(PROMPT, ["Agent:", "To whom:"], [PAIR])


def test_a_prompt_that_is_too_long_is_refused(model):
    with pytest.raises(ValueError, match="37 tokens, but this model reads at most 32"):
        model.logits(" ".join([PROMPT] * 5), ["Agent:"], [PAIR])


def test_invented_nouns_last_only_as_long_as_their_block(model):
    def ask():
        return model.logits(PROMPT, ["Agent:"], [PAIR])

    before = ask()
    with pytest.raises(KeyboardInterrupt), model.inventing(PAIR, np.random.default_rng(0)):
        assert np.abs(ask() - before).min() > 0
        raise KeyboardInterrupt
    np.testing.assert_array_equal(ask(), before)


def test_nouns_cannot_be_invented_if_the_output_has_its_own_embeddings(tmp_path):
    untied = tiny(tmp_path, tie_word_embeddings=False)
    with (
        pytest.raises(ValueError, match="share embeddings"),
        untied.inventing(PAIR, np.random.default_rng(0)),
    ):
        pass


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "transformers", None)
    with pytest.raises(ModuleNotFoundError, match=r"systematicity\[transformers\]"):
        language_models.Pretrained("openai-community/gpt2")


def test_only_loading_needs_torch_and_an_unreachable_hub_gets_one_sentence(tmp_path):
    script = (
        "import sys; from systematicity import language_models as lm\n"
        "lm.stored_runs('pretrained'), lm.Pretrained.logits.__doc__\n"
        "assert not {'torch', 'transformers'} & set(sys.modules)\n"
        "lm.Pretrained('openai-community/gpt2')"
    )
    offline = os.environ | {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path)}
    done = subprocess.run(
        [sys.executable, "-c", script], env=offline, capture_output=True, text=True
    )
    assert done.stderr.splitlines()[-1].startswith("OSError: Cannot load 'openai-community/gpt2'")
