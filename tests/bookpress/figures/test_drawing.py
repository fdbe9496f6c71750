from html import escape

import matplotlib
import numpy as np
import pytest
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from matplotlib.image import imread
from matplotlib.patches import Rectangle

from systematicity import book


def test_compare_draws_theory_as_the_line_and_simulation_as_the_markers():
    axes, x = book.panel(), np.arange(100)
    book.compare(axes, x, theory=x + 0.5, simulation=-x)
    line, markers = axes.lines
    assert (line.get_marker(), markers.get_linestyle()) == ("None", "None")
    assert np.array_equal(line.get_ydata(), x + 0.5)
    assert len(markers.get_xdata()) == 20
    assert np.array_equal(markers.get_ydata(), -markers.get_xdata())


@pytest.mark.filterwarnings("error")
def test_one_run_is_a_line_with_no_band():
    axes = book.panel()
    book.band(axes, [0, 1], [[2, 3]])
    assert list(axes.lines[0].get_ydata()) == [2, 3]
    assert not axes.collections


def test_a_band_stops_at_the_possible_values():
    axes = book.panel()
    book.band(axes, [0, 1], [[0, 1], [0.2, 0.8], [0, 1]], within=(0, 1))
    heights = axes.collections[0].get_paths()[0].vertices[:, 1]
    assert (heights.min(), heights.max()) == (0, 1)


def test_only_a_label_on_a_strong_fill_is_given_a_backing(shown):
    axes = book.canvas(4, 1)
    for x, fill in enumerate([book.SYSTEMATIC, book.PAPER, (0, 0, 1, 0.1), "none"]):
        axes.add_patch(Rectangle((x, 0), 1, 1, fc=fill))
        book.label(axes, x + 0.3, 0.5, "word")
    book.show(axes, caption="Words.", alt="Words.")
    assert [text.get_bbox_patch() is not None for text in axes.texts] == [True, False, False, False]


def test_two_axes_of_one_figure_are_saved_and_shown_once(tmp_path, shown):
    axes = book.panel()
    twin = axes.twinx()
    book.save(tmp_path / "one.png", axes)
    book.save(tmp_path / "both.png", axes, twin)
    book.show(axes, twin, caption="Twins.", alt="Twins.")
    assert (tmp_path / "both.png").read_bytes() == (tmp_path / "one.png").read_bytes()
    assert shown[0]["text/html"].count("<svg") == 1


def test_style_stays_in_the_panel(shown):
    before = dict(matplotlib.rcParams.copy())
    axes = book.panel()
    (line,) = axes.plot([0, 1], label="rule")
    legend, title = axes.legend(), axes.set_title("Title")
    book.show(axes, caption="A line.", alt="A line.")
    assert dict(matplotlib.rcParams.copy()) == before
    assert (line.get_linewidth(), to_hex(line.get_color())) == (1.6, book.PALETTE[0])
    assert not legend.get_frame_on()
    assert to_hex(legend.get_texts()[0].get_color()) == book.INK
    assert (title.get_fontweight(), title.get_ha()) == ("bold", "left")


@pytest.mark.parametrize(
    "text", ['at x="1.23456"', f"{book.INK} {book.PAPER}", "'DejaVu Sans' here", '<g id="a">']
)
def test_figure_text_is_shown_as_written(text, shown):
    axes = book.canvas(3, 1)
    book.label(axes, 0.1, 0.5, text)
    book.show(axes, caption="Text.", alt="Text.")
    assert f">{escape(text, quote=False)}</text>" in shown[0]["text/html"]


def test_plain_text_of_a_table_holds_its_cells_and_caption(shown):
    book.table(["a", "b"], [[1, "<2>"]], caption="It is 3.")
    assert shown[0]["text/plain"] == "a  b\n1  <2>\nIt is 3."
    assert "<td>&lt;2&gt;</td>" in shown[0]["text/html"]


@pytest.mark.parametrize(("kind", "start"), [("svg", b"<?xml"), ("pdf", b"%PDF")])
def test_save_writes_the_format_that_is_named(kind, start, tmp_path):
    book.save(tmp_path / f"figure.{kind}", *book.panels(2))
    assert (tmp_path / f"figure.{kind}").read_bytes().startswith(start)


def test_save_puts_panels_side_by_side_and_leaves_them_as_they_were(tmp_path, shown):
    panels = book.panels(2, xlim=(0, 1), ylim=(0, 1))
    for axes, colour in zip(panels, ("red", "blue"), strict=True):
        axes.fill_between([0, 1], 0, 1, color=colour)
    book.show(*panels, caption="Before.", alt="")
    book.save(tmp_path / "figure.png", *panels, dpi=50)
    book.show(*panels, caption="Before.", alt="")
    image = imread(tmp_path / "figure.png")
    height, width, _ = image.shape
    colours = [to_hex(image[height // 2, x]) for x in (0, width // 4, 3 * width // 4)]
    assert colours == ["#ffffff", "#ff0000", "#0000ff"]
    assert shown[0] == shown[1]


def test_save_refuses_a_bad_request_and_keeps_the_old_file(tmp_path):
    file = tmp_path / "notes.txt"
    file.write_text("mine")
    with pytest.raises(ValueError, match=r"notes\.txt' must end in"):
        book.save(file, book.panel())
    with pytest.raises(TypeError, match="the file and then its panels"):
        book.save(book.panel(), file)
    assert file.read_text() == "mine"


def test_save_takes_a_tilde_for_the_home_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    book.save("~/plot.png", book.panels(2))
    assert (tmp_path / "plot.png").read_bytes().startswith(b"\x89PNG")


def test_show_takes_lists_and_figures_and_names_anything_else(shown):
    sheet = Figure()
    for panels, drawings in [(book.panels(2), 2), (sheet.subplots(2, 2), 1), (sheet, 1)]:
        book.show(panels, caption="A.", alt="B.")
        assert shown.pop()["text/html"].count("<svg") == drawings
    with pytest.raises(TypeError, match=r"expected a panel.*'plot'"):
        book.show("plot", caption="A.", alt="B.")
    with pytest.raises(TypeError, match="at least one panel"):
        book.show(Figure(), caption="A.", alt="B.")


def test_numbers_can_head_a_table(shown):
    book.table(["r", 1, 2.5], [["share", 0.1, 0.4]], caption="A.")
    assert "<th>1</th><th>2.5</th>" in shown[0]["text/html"]
