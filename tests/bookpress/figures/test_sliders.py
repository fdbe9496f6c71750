import ipywidgets
import pytest

from bookpress.figures.sliders import STATIC_VARIABLE
from systematicity import book

WIDGET = "application/vnd.jupyter.widget-view+json"


def explore(start=2):
    def draw(height):
        if height == 1:
            raise ValueError("too <low>")
        axes = book.panel(title=f"height {height}")
        axes.plot([0, height], color=book.INK)
        return axes

    heights = [1, 2, 3] if start != 3 else [2, 3, 4]
    book.explore(draw, height=book.Slider("h", heights, start), caption="A <line>.", alt="A line.")


@pytest.fixture
def live(monkeypatch, shown):
    monkeypatch.delenv(STATIC_VARIABLE, raising=False)
    explore()
    reference = f"IPY_MODEL_{shown[0][WIDGET]['model_id']}"
    return ipywidgets.widget_serialization["from_json"](reference, None).children


def test_live_slider_redraws(live):
    control, view = live
    assert "height 2" in view.value
    control.index = 2
    assert "height 3" in view.value


def test_live_slider_shows_an_error_and_recovers(live):
    control, view = live
    control.index = 0
    assert "ValueError: too &lt;low&gt;" in view.value
    control.index = 2
    assert "height 3" in view.value


def test_error_in_the_first_frame_fails_the_cell(monkeypatch):
    monkeypatch.delenv(STATIC_VARIABLE, raising=False)
    with pytest.raises(ValueError, match="low"):
        explore(start=1)


def test_static_slider_holds_every_frame_in_the_themes_colours(monkeypatch, live, shown):
    monkeypatch.setenv(STATIC_VARIABLE, "1")
    explore(start=3)
    html = shown[1]["text/html"]
    assert [html.count(f"height {height}") for height in (2, 3, 4)] == [1, 2, 1]
    assert "currentColor" in html
    assert book.INK not in html
    assert "A &lt;line&gt;." in html
    assert shown[1]["text/plain"] == shown[0]["text/plain"]  # what nbval compares


@pytest.mark.parametrize(
    ("values", "start", "expected"),
    [([1, 4], 2, [1, 2, 4]), ([4, 1], 5, [5, 4, 1]), (["b", "c"], "a", ["b", "c", "a"])],
)
def test_a_start_that_is_not_a_value_becomes_one(values, start, expected):
    assert book.Slider("h", values, start).values == expected


@pytest.mark.parametrize("values", [[], [5]])
def test_a_slider_needs_two_values(values):
    with pytest.raises(ValueError, match="start=5"):
        book.Slider("h", values, 5)
