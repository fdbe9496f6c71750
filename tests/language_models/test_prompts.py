"""The chapter's test is balanced, can be varied, and takes a live model."""

import re
from collections import Counter

import jupytext
import numpy as np
import pytest
from chapter_cells import BOOK, stored_code

from systematicity import book, language_models

COUPLES = np.array([list("Aa"), list("Bb"), list("Cc"), list("Dd")])


def write(chapter, **change):
    test, rng = chapter["Test"](**change), np.random.default_rng(0)
    return chapter["write_prompt"](COUPLES, test, rng).splitlines()


def lines(chapter, **change):
    """The agent, patient and answer of each line of a prompt."""
    rows = [line.replace(".", "").split() for line in write(chapter, **change)]
    assert all(answer == (a if label == "Agent:" else p) for a, _, p, label, answer in rows)
    return [(a, p, answer) for a, _, p, _, answer in rows]


@pytest.mark.parametrize("overlap", [0, 4, 8])
def test_overlap_changes_the_roles_and_no_noun_s_frequency(chapter, overlap):
    agents, patients, answers = zip(*lines(chapter, overlap=overlap), strict=True)
    assert len(set(agents) & set(patients)) == overlap
    assert Counter(agents + patients) == dict.fromkeys(COUPLES.ravel(), 8)
    assert Counter(answers) == dict.fromkeys(COUPLES.ravel(), 4)


def test_unasked_nouns_keep_their_roles_and_their_frequency(chapter):
    agents, patients, answers = zip(*lines(chapter, control="unasked"), strict=True)
    assert Counter(agents) == dict.fromkeys("ABCD", 8)
    assert Counter(patients) == dict.fromkeys("abcd", 8)
    assert set(answers) == set("CDcd")


def test_a_sorted_prompt_ends_with_the_usual_roles(chapter):
    usual = [agent.isupper() for agent, _, _ in lines(chapter, overlap=8, control="sorted")]
    assert usual == [False] * 16 + [True] * 16


def test_both_roles_changes_the_roles_and_no_answer(chapter):
    rows = lines(chapter, control="both roles")
    agents, patients, answers = zip(*rows, strict=True)
    assert Counter(agents) == Counter(patients) == dict.fromkeys(COUPLES.ravel(), 4)
    assert all(agent != patient for agent, patient, _ in rows)
    assert all(answer.isupper() == (answer == agent) for agent, _, answer in rows)
    assert answers == tuple(answer for _, _, answer in lines(chapter))


def test_no_sentences_leaves_the_questions_and_the_answers(chapter):
    assert write(chapter, example="") == [line.partition(".")[2] for line in write(chapter)]


class Reader:
    """A model that knows the rule, and keeps what it is asked."""

    def __init__(self, *name, **revision):
        self.texts = []

    def log_probabilities(self, prompt, questions, answers):
        self.texts += [*prompt.splitlines(), *questions]
        right = [
            q.split(".")[0].split()[0 if re.search("Agent|someone", q) else -1] for q in questions
        ]
        return np.where(np.equal(answers, np.array(right)[:, None]), -1.0, -4.0)


def test_the_templates_verbs_and_nouns_are_settings(chapter):
    model = Reader()
    test = chapter["Test"](
        nouns=[f"wug{k}" for k in range(10)],
        verbs=[("bit", "bitten")],
        new_verb=("ate", "eaten"),
        example="{patient} was {participle} by {agent}.",
        questions=("Who {verb} someone?", "Who was {participle}?"),
    )
    assert chapter["accuracies"](chapter["give_test"](model, test, 0)) == (1, 1, 1)
    assert {re.sub(r"wug\d", "N", text.strip()) for text in model.texts} == {
        "N was bitten by N. Who bit someone? N",
        "N was bitten by N. Who was bitten? N",
        "N ate N. Who ate someone?",
        "N ate N. Who was eaten?",
    }


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"overlaps": 8}, "overlaps"),
        ({"overlap": 3}, "overlap must"),
        ({"overlap": 4, "examples": 8}, "examples must be a multiple of 16"),
        ({"examples": 0}, "examples must"),
        ({"control": "unasekd"}, "unasekd"),
        ({"verbs": ["kicks", "hits"]}, "verbs must"),
        ({"new_verb": "is"}, "new_verb must"),
        ({"questions": ["Who?"]}, "questions must"),
        ({"nouns": ["John", "Mary"] * 5}, "nouns must"),
        ({"example": "{agnet} {verb} {patient}."}, "agnet"),
    ],
    ids=str,
)
def test_a_setting_that_cannot_be_served_is_refused_by_name(chapter, change, cause):
    with pytest.raises((TypeError, ValueError, KeyError), match=cause):
        write(chapter, **change)


def test_a_live_model_joins_the_table_and_the_figure(monkeypatch, capsys):
    figures = {}
    monkeypatch.setattr(language_models, "Pretrained", Reader)
    monkeypatch.setattr(book, "show", lambda *panels, label, **_: figures.update({label: panels}))
    names = stored_code("language-models") | {"MODEL": "a reader"}
    for cell in jupytext.read(BOOK / "language-models.md").cells:
        slow = re.match("# Check|def without_order", cell.source)  # these train, or only check
        if "## Exercises" in cell.source:
            break
        if cell.cell_type == "code" and not slow and "stored-model" not in str(cell.metadata):
            exec(cell.source, names)

    printed = capsys.readouterr().out
    for case in ("base", "natural"):
        assert re.search(f"Your model, {case}" + r" +100 \(100 to 100\)" * 3, printed)
    yours = figures["fig-rule-and-table"][3]
    points = [line.get_xdata()[0] for line in yours.lines if line.get_marker() != "None"]
    assert (yours.get_title("left"), points) == ("Your model", [3, 0, 3, 0])  # two cases
