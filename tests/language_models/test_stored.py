"""The stored runs belong to the code that the chapter prints."""

import json
from dataclasses import asdict

import numpy as np
import pytest

from systematicity import language_models

TRAINED, PRETRAINED = map(language_models.stored_runs, ["trained", "pretrained"])
GPT2 = "openai-community/gpt2"


@pytest.fixture(scope="module")
def gpt2():
    try:
        return language_models.Pretrained(GPT2)
    except OSError as error:
        pytest.skip(str(error))


@pytest.mark.parametrize("case", ["base", "natural", "no sentences", "both roles", "invented"])
def test_a_prompt_repeats_on_real_gpt2(gpt2, chapter, case):
    run = next(run for run in PRETRAINED.runs if (run["model"], run["case"]) == (GPT2, case))
    leads = chapter["give_test"](gpt2, chapter["Test"](**chapter["CASES"][case]), run["seed"])
    # GPT-2's logits are near -100, so single precision gives 1e-5, and twelve layers add to it.
    np.testing.assert_allclose(leads, run["leads"], atol=2e-3)


def test_real_gpt2_refuses_a_noun_of_several_tokens(gpt2):
    with pytest.raises(ValueError, match="Bartholomew is not one token"):
        gpt2.logits("John loves Mary.", ["Agent:"], [["John", "Bartholomew"]])


@pytest.mark.parametrize("kind", ["trained", "pretrained"])
def test_every_planned_run_is_stored_and_no_other(maker, kind):
    for job, run in zip(maker["PLANS"][kind], language_models.stored_runs(kind).runs, strict=True):
        assert job.items() <= run.items()


def test_the_stored_prompts_have_the_chapter_s_settings(chapter):
    printed = {"test": asdict(chapter["Test"]()), "cases": chapter["CASES"]}
    assert json.loads(json.dumps(printed)).items() <= PRETRAINED.settings.items()


@pytest.mark.parametrize(
    "job",
    [{"overlap": 10, "shortcut": False}, {"rate": 0.03}]
    + [
        {"network": network, "protocol": protocol, "overlap": 4}
        for network in ("tensor network", "transformer")
        for protocol in ("Phillips's", "modern")
    ],
    ids=str,
)
def test_the_first_trial_repeats(chapter, job):
    run = next(run for run in TRAINED.runs if job.items() <= run.items())
    trials = chapter[run["function"]](**job, trials=1, seed=TRAINED.settings["seed"])
    assert (trials.epochs[0], trials.max_accuracy[0]) == (run["epochs"][0], run["unseen"][0])


def test_pairing_changes_the_shortcut_and_no_cell_s_frequency(chapter):
    first, second = (chapter["paired_task"](6, shortcut, 0, 0).train for shortcut in (True, False))
    np.testing.assert_array_equal(np.sort(first.words, axis=0), np.sort(second.words, axis=0))
    for train, ambiguous in [(first, 0), (second, 0.5)]:
        agents, _, patients = train.words.T
        assert np.mean(np.isin(agents, patients) & np.isin(patients, agents)) == ambiguous
