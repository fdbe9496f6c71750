"""Scoring answers, with tiny models in folders, so that nothing is downloaded."""

import os
import subprocess
import sys

import numpy as np
import pytest
import torch
import transformers
from tokenizers import Tokenizer, models, pre_tokenizers, processors

from systematicity import language_models

# A space is part of the token that follows it, as in GPT-2. Other words are cut into letters.
NOUNS = ["▁John", "▁Mary", "▁Eve", "John"]
PIECES = ["?", "<s>", "</s>", *NOUNS, "▁loves", "▁Agent", *"▁\n:.abcdefghijklmnopqrstuvwxyz"]
PROMPT, PAIR = "Eve loves John. Agent: Eve", ["John", "Mary"]
QUESTIONS = ["Mary loves John. who:", "Agent:", "John loves Mary. Agent:"]

SIZES = {"vocab_size": len(PIECES), "hidden_size": 16, "num_hidden_layers": 2}
HEADS = {"num_attention_heads": 2, "intermediate_size": 16, "initializer_range": 0.5}
GROUPS = HEADS | {"num_key_value_heads": 2}
ARCHITECTURES = {
    "gpt2": HEADS | {"n_positions": 48},
    "gpt_neox": HEADS | {"max_position_embeddings": 48},
    "mistral": GROUPS | {"sliding_window": 4},
    "lfm2": GROUPS | {"layer_types": ["conv", "full_attention"]},
    "mamba": {"initializer_range": 0.5},
    "rwkv": {},
    "openai-gpt": HEADS,  # which keeps no keys and values
}


def save_tokenizer(folder, template="$A"):
    pieces = Tokenizer(models.Unigram([(piece, -1.0) for piece in PIECES], unk_id=0))
    pieces.pre_tokenizer = pre_tokenizers.Metaspace(prepend_scheme="never")
    marks = [("<s>", 1), ("</s>", 2)]
    pieces.post_processor = processors.TemplateProcessing(template, special_tokens=marks)
    tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_object=pieces, unk_token="?")
    tokenizer.save_pretrained(folder)


def save_network(folder, kind="gpt2", head=transformers.AutoModelForCausalLM, **options):
    settings = SIZES | ARCHITECTURES.get(kind, HEADS) | options
    with torch.random.fork_rng():
        torch.manual_seed(0)
        network = head.from_config(transformers.AutoConfig.for_model(kind, **settings))
    network.save_pretrained(folder)


def tiny(folder, kind="gpt2", template="$A", **options):
    save_tokenizer(folder, template)
    save_network(folder, kind, **options)
    return language_models.Pretrained(folder)


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return tiny(tmp_path_factory.mktemp("model"))


@torch.no_grad()
def by_a_plain_pass(model, prompt, question, answer, opening=()):
    """The logit of the answer's first token, and the log probability of the whole."""
    asked, said = (
        model.tokenizer.encode(text, add_special_tokens=False)
        for text in (f"{prompt}\n {question}", f" {answer}")
    )
    logits = model.network(torch.tensor([[*opening, *asked, *said]])).logits[0, -len(said) - 1 : -1]
    loss = torch.nn.functional.cross_entropy(logits, torch.tensor(said), reduction="sum")
    return logits[0, said[0]], -loss


def assert_close(found, expected):
    # Single precision, in sums of a few terms of size 10
    np.testing.assert_allclose(found, expected, atol=1e-4)


@pytest.mark.parametrize("kind", ARCHITECTURES)
@pytest.mark.parametrize("prompt", [PROMPT, ""])
def test_any_causal_model_scores_as_in_a_plain_forward_pass(tmp_path, kind, prompt):
    model = tiny(tmp_path, kind)
    nouns = [PAIR, ["Eve", "John"], PAIR[::-1]]
    answers = [["wug", "John"], ["Eve loves Mary", "dax"], ["wug", "wux"]]
    for k, (score, rows) in enumerate([(model.logits, nouns), (model.log_probabilities, answers)]):
        expected = [
            [by_a_plain_pass(model, prompt, question, answer)[k] for answer in row]
            for question, row in zip(QUESTIONS, rows, strict=True)
        ]
        assert_close(score(prompt, QUESTIONS, rows), expected)


def test_a_token_that_opens_a_text_is_read_and_one_that_closes_it_is_not(tmp_path):
    model = tiny(tmp_path, template="<s> $A </s>")
    _, expected = by_a_plain_pass(model, PROMPT, "Agent:", "wug", opening=[1])
    assert_close(model.log_probabilities(PROMPT, ["Agent:"], [["wug"]]), [[expected]])


@pytest.mark.parametrize("method", ["logits", "log_probabilities"])
def test_spaces_between_a_question_and_its_answer_change_nothing(model, method):
    score = getattr(model, method)
    spaced = score(PROMPT, ["Agent: "], [["John", " Mary"]])
    np.testing.assert_array_equal(spaced, score(PROMPT, ["Agent:"], [PAIR]))


def test_a_noun_of_several_tokens_has_no_logit(model):
    with pytest.raises(ValueError, match=r"^wug is not one token.*log_probabilities"):
        model.logits(PROMPT, ["Agent:"], [["John", "wug"]])


@pytest.mark.parametrize("answer", ["Zoë", "", " "])
def test_an_answer_that_the_model_cannot_spell_is_refused_by_name(model, answer):
    with pytest.raises(ValueError, match=f"'{answer}'"):
        model.log_probabilities(PROMPT, ["Agent:"], [["John", answer]])


@pytest.mark.parametrize(
    ("questions", "answers"),
    [
        (QUESTIONS[:2], PAIR),
        (QUESTIONS[:2], [PAIR]),
        (QUESTIONS[:2], [PAIR, ["Eve"]]),
        ("a:", [PAIR, PAIR]),
        (["Agent:"], [[]]),
    ],
)
def test_each_question_needs_its_own_list_of_answers(model, questions, answers):
    with pytest.raises(ValueError, match="for each a list of equally many"):
        model.logits(PROMPT, questions, answers)


@pytest.mark.parametrize("kind", ["gpt2", "gpt_neox"])
def test_the_configuration_limits_the_length_of_a_text(tmp_path, kind):
    model = tiny(tmp_path, kind)
    assert np.isfinite(model.logits("." * 45, ["Agent:"], [PAIR])).all()
    with pytest.raises(ValueError, match="49 tokens, but this model reads at most 48"):
        model.logits("." * 46, ["Agent:"], [PAIR])


def test_invented_nouns_last_only_as_long_as_their_block(model):
    def ask():
        return model.logits("John loves Mary.", ["Agent:"], [PAIR])

    before = ask()
    with pytest.raises(KeyboardInterrupt), model.inventing(PAIR, np.random.default_rng(0)):
        assert np.abs(ask() - before).min() > 0
        raise KeyboardInterrupt
    np.testing.assert_array_equal(ask(), before)


def test_an_invented_noun_is_invented_at_the_start_of_a_line(model):
    with model.inventing(PAIR, np.random.default_rng(0)):
        bare, spaced = (
            model.logits(f"{space}John loves Eve.\n{space}John loves Mary.", ["Agent:"], [PAIR])
            for space in ("", " ")
        )
    np.testing.assert_array_equal(bare, spaced)


@pytest.mark.parametrize("nouns", [["John"], ["John", "John"], "John"])
def test_one_noun_has_no_spread_to_invent_from(model, nouns):
    rng = np.random.default_rng(0)
    with pytest.raises(ValueError, match="two nouns or more"), model.inventing(nouns, rng):
        pass


def test_nouns_cannot_be_invented_if_the_output_has_its_own_embeddings(tmp_path):
    untied, rng = tiny(tmp_path, tie_word_embeddings=False), np.random.default_rng(0)
    with pytest.raises(ValueError, match="share embeddings"), untied.inventing(PAIR, rng):
        pass


@pytest.mark.parametrize("scale", [0.02, 0.5])
def test_a_model_that_reads_ahead_is_refused(tmp_path, scale):
    with pytest.raises(ValueError, match="is not causal"):
        tiny(tmp_path, "bert", initializer_range=scale)


def test_a_model_whose_output_would_be_random_is_refused(tmp_path):
    with pytest.raises(ValueError, match="no trained weights for lm_head"):
        tiny(tmp_path, "mistral", head=transformers.AutoModel)


@pytest.mark.parametrize("kind", ARCHITECTURES)
def test_a_folder_with_no_tokenizer_is_refused(tmp_path, kind):
    save_network(tmp_path, kind)
    with pytest.raises(OSError, match="tokenizer"):
        language_models.Pretrained(tmp_path)


def test_a_tilde_is_the_home_folder(model, tmp_path, monkeypatch):
    tiny(tmp_path / "model")
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(tmp_path))
    found = language_models.Pretrained("~/model").logits(PROMPT, ["Agent:"], [PAIR])
    np.testing.assert_array_equal(found, model.logits(PROMPT, ["Agent:"], [PAIR]))


def test_a_revision_chooses_both_the_weights_and_the_tokenizer(tmp_path, monkeypatch):
    from huggingface_hub import constants

    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
    snapshots = tmp_path / "models--someone--tiny" / "snapshots"
    commits = {"a" * 40: ("gpt2", "$A"), "b" * 40: ("mistral", "<s> $A")}
    saved = {commit: tiny(snapshots / commit, *made) for commit, made in commits.items()}
    for commit, model in saved.items():
        found = language_models.Pretrained("someone/tiny", commit).logits("", ["Agent:"], [PAIR])
        np.testing.assert_array_equal(found, model.logits("", ["Agent:"], [PAIR]))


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
