import pytest

from systematicity import book


def explore(start=2):
    def draw(height):
        if height == 1:
            raise ValueError("too <low>")
        axes = book.panel(title=f"height {height}")
        axes.plot([0, height], color=book.INK)
        return axes

    heights = [1, 2, 3] if start != 3 else [2, 3, 4]
    book.explore(draw, height=book.Slider("h", heights, start), caption="A <line>.", alt="A line.")


def test_a_frame_that_fails_says_so_in_a_notebook_and_fails_a_build(monkeypatch, shown):
    explore()
    assert "ValueError: too &lt;low&gt;" in shown[0]["text/html"]
    assert "height 3" in shown[0]["text/html"]
    monkeypatch.setenv("EQCHECK_CHAPTER", "chapter.md")
    with pytest.raises(ValueError, match="low"):
        explore()


def test_error_in_the_first_frame_fails_the_cell():
    with pytest.raises(ValueError, match="low"):
        explore(start=1)


def test_a_slider_holds_every_frame_in_the_themes_colours(shown):
    explore(start=3)
    html = shown[0]["text/html"]
    assert [html.count(f"height {height}") for height in (2, 3, 4)] == [1, 2, 1]
    assert "currentColor" in html
    assert book.INK not in html
    assert "A &lt;line&gt;." in html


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
