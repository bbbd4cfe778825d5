import matplotlib as mpl
import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from matplotlib.figure import Figure

import mcroc
from mcroc.plotting import registry, text
from mcroc.plotting.printed import one_panel
from mcroc.plotting.saving import render
from mcroc.plotting.style import PRESETS, model_styles, styled
from tests.fixtures import B20_S, B20_Y, noisy_sample
from tests.report.helpers import AWKWARD, collisions, drawn_texts

Y, P = noisy_sample(0)
Q = noisy_sample(0, signal=3.5)[1]
FEW = {"n_resamples": 20}
RANKS = pd.DataFrame(np.random.default_rng(0).normal(size=(9, 8)) + np.arange(8), columns=AWKWARD)

CASES = {
    "ROC curve of 1 vs 0": lambda: mcroc.roc(B20_Y, B20_S),
    "convex hull": lambda: mcroc.roc(B20_Y, B20_S).hull(),
    "Binormal fit": lambda: mcroc.binormal(B20_Y, B20_S),
    "TPR 0.500, FPR 0.500": lambda: mcroc.roc(B20_Y, B20_S).at(0.5),
    "Threshold average of 3 curves": lambda: mcroc.average(mcroc.evaluate(Y, P, "ova").curves, "threshold"),
    "Vertical average for Hand-Till M": lambda: {"p": mcroc.evaluate(Y, P), "q": mcroc.evaluate(Y, Q)},
    "marks chance, 0.167": lambda: mcroc.evaluate(Y, P, "vus"),
    "Hand-Till M, mean over folds": lambda: mcroc.interval(Y, P, folds=np.arange(len(Y)) % 2),
    "simultaneous 95% intervals": lambda: {"p": mcroc.part_intervals(Y, P), "q": mcroc.part_intervals(Y, Q)},
    "pointwise 90% band": lambda: mcroc.band(Y, Q, confidence_level=0.9, **FEW),
    "Threshold average for Hand-Till M, with pointwise 95% band": lambda: mcroc.band(
        Y, P, averaging="threshold", **FEW
    ),
    "Difference in true positive rate": lambda: mcroc.difference_band(Y, P, Q, **FEW),
    "Difference of threshold averages": lambda: mcroc.difference_band(Y, P, Q, averaging="threshold", **FEW),
    "Sensitivity on the ROC curve": lambda: mcroc.sensitivity_at(Y, P, specificity=[0.5, 0.9], **FEW),
    "Specificity on the ROC curve": lambda: mcroc.specificity_at(Y, P, sensitivity=0.9, **FEW),
    "a − b (p =": lambda: mcroc.compare(Y, P, Q),
    "Holm-corrected p": lambda: mcroc.compare_models(Y, {"p": P, "q": Q, "copy": P}),
    "0 / 1": lambda: mcroc.compare_parts(Y, P, Q),
    "log loss (lower is better)": lambda: {"p": mcroc.interval(Y, P, "log_loss"), "m": mcroc.interval(Y, Q)},
    "in log loss (lower is better)": lambda: mcroc.compare_models(Y, {"p": P, "q": Q}, "log_loss"),
    "Wilcoxon-Holm does not separate": lambda: mcroc.rank_models(RANKS),
}


@pytest.fixture(autouse=True)
def _close_figures():
    mpl.use("agg")
    yield
    pyplot.close("all")


def words(ax):
    return " ".join(one.get_text() for one in drawn_texts(ax.figure)).replace("\n", " ")


@pytest.mark.parametrize("phrase", CASES)
def test_each_result_is_drawn_and_names_its_quantity(phrase):
    result = CASES[phrase]()
    ax = mcroc.plot(result)
    assert phrase in words(ax)
    assert collisions(ax.figure) == []
    assert len(mcroc.plot_data(result)) > 0


def test_a_threshold_average_has_its_continuous_band_or_else_rectangles():
    band = mcroc.band(Y, P, averaging="threshold", **FEW)
    for options, drawn in (({}, band.continuous), ({"rectangles": True}, band)):
        ax, numbers = mcroc.plot(band, view="full", **options), mcroc.plot_data(band, **options)
        assert len(ax.collections[0].get_paths()) == (len(band.thresholds) if options else 1)
        assert ("rectangles" in ax.get_title()) == bool(options)
        assert numbers.query("element == 'band'")["low"].tolist() == drawn.low.tolist()
    with pytest.raises(mcroc.InputError, match='averaging="threshold"'):
        mcroc.plot(mcroc.band(Y, P, **FEW), rectangles=True)


def test_an_unbounded_loss_is_drawn_whole():
    wrong = np.roll(P**12 / (P**12).sum(axis=1, keepdims=True), 1, axis=1)
    for result in (mcroc.interval(Y, wrong, "log_loss"), mcroc.compare(Y, Q, wrong, "log_loss")):
        ax = mcroc.plot(result)
        left, right = ax.get_xlim()
        assert left < result.low < result.high < right
        assert min(abs(result.low), abs(result.high)) > 10
        assert "lower is better" in ax.get_xlabel()


@pytest.mark.filterwarnings("ignore::mcroc.McrocWarning")
def test_a_vast_interval_keeps_its_labels_short():
    vast = mcroc.interval(
        [0, 1, 0, 1], [0.001, 0.2, 0.001, 0.999], "log_loss", groups=[0, 0, 1, 1], confidence_level=0.999
    )
    assert vast.high > 1e30
    assert collisions(mcroc.plot(vast).figure) == []


def test_the_numbers_are_those_that_are_drawn():
    results = {"p": mcroc.band(Y, P, **FEW), "q": mcroc.band(Y, Q, **FEW)}
    numbers = mcroc.plot_data(results).set_index("model")
    for (name, band), line in zip(results.items(), mcroc.plot(results).lines[-2:], strict=True):
        own = numbers.loc[name].set_index("element")
        np.testing.assert_array_equal(own.loc["curve", ["fpr", "tpr"]], line.get_xydata())
        np.testing.assert_array_equal(own.loc["band", ["low", "high"]].T, [band.low, band.high])
    ranks = mcroc.rank_models(RANKS)
    assert mcroc.plot_data(ranks).to_dict("list") == {"model": [*ranks.models], "mean_rank": [*ranks.mean_ranks]}
    assert pyplot.get_fignums() == [1]


def test_one_function_adds_a_figure_to_plot_and_to_the_report(monkeypatch):
    monkeypatch.setattr(registry, "_KINDS", {})

    @registry.draws(mcroc.Confusion, overlay=True, aspect=0.5)
    def paint(points, ax, styles):
        bars = {name: ax.bar(name, point.f1, color=styles[name].color) for name, point in points.items()}
        return registry.Panel("F1", bars)

    points, preset = {"b": mcroc.Confusion(3, 1, 1, 3)}, PRESETS["one_column"]
    assert mcroc.plot(points).get_title() == "F1"
    with styled(preset):
        figure, numbers = one_panel(points, preset, styles := model_styles(["a", "b"]), "data: ")
    assert (figure.get_suptitle(), numbers[["model", "f1"]].to_numpy().tolist()) == ("data: F1", [["b", 0.75]])
    assert mpl.colors.same_color(figure.axes[0].patches[0].get_facecolor(), styles["b"].color)


def test_every_kind_takes_a_title_and_names_its_options():
    assert mcroc.plot(mcroc.interval(Y, P), title="$x$").get_title() == r"\$x\$"
    with pytest.raises(TypeError, match=r"^plot\(\).*'veiw'.*'view'"):
        mcroc.plot(mcroc.roc(B20_Y, B20_S), veiw="log")


def test_what_is_drawn_is_the_curve_and_its_band():
    band, ax = mcroc.band(Y, P, **FEW), Figure().subplots()
    assert mcroc.plot(band, ax) is ax
    np.testing.assert_array_equal(ax.lines[-1].get_xydata().T, [band.curve.fpr, band.curve.tpr])
    outline = ax.collections[0].get_paths()[0].vertices
    assert {*zip(band.fpr, band.low, strict=True), *zip(band.fpr, band.high, strict=True)} == {*map(tuple, outline)}


def test_an_evaluation_shows_its_parts_or_its_matrix():
    result = mcroc.evaluate(Y, P, "pairwise")
    assert len(mcroc.plot(result, show="parts").get_legend().get_texts()) == 6
    ax = mcroc.plot(result, show="matrix")
    (cell,) = (one for one in ax.texts if one.get_position() == (2, 0))
    assert cell.get_text() == f"{result.matrix.loc['0', '2']:.3f}"


def test_views_open_up_a_crowded_corner():
    crowded = mcroc.evaluate(Y, Q)
    assert [len(mcroc.plot(result).child_axes) for result in (crowded, mcroc.evaluate(Y, P))] == [1, 0]
    assert mcroc.plot(crowded, view="zoom").get_xlim()[1] < 0.5
    chance, *_ = mcroc.plot(crowded, view="log").lines
    assert (chance.axes.get_xscale(), len(chance.get_xdata()) > 50) == ("log", True)


def test_names_show_as_typed():
    names = [*AWKWARD, r"$\nonsense{$"]
    ax = mcroc.plot(dict.fromkeys(names, mcroc.roc(B20_Y, B20_S)))
    svg = render(ax.figure, ["svg"])["svg"].decode()
    shown = [one.get_text().replace(r"\$", "$").partition(" (")[0] for one in ax.get_legend().get_texts()]
    assert (shown, "Oblique" in svg, collisions(ax.figure)) == (names, False, [])


def test_a_missing_font_is_named(monkeypatch):
    monkeypatch.setattr(text, "_installed_fonts", list)
    monkeypatch.setattr(text, "_family_with", text._family_with.__wrapped__)
    with pytest.warns(mcroc.McrocWarning, match="'猫'.*Install Noto Sans CJK"):
        mcroc.plot({"猫": mcroc.roc(B20_Y, B20_S)})


def test_another_installed_font_supplies_missing_letters():
    letter = "\N{CIRCLED LATIN CAPITAL LETTER A}"  # in matplotlib's STIX, and not in DejaVu Sans
    (label,) = mcroc.plot({letter: mcroc.roc(B20_Y, B20_S)}).get_legend().get_texts()
    assert len(label.get_fontfamily()) == 2


def test_files_repeat_and_embed_truetype(tmp_path):
    before = dict(mpl.rcParams)
    first, second = (render(mcroc.plot(mcroc.roc(B20_Y, B20_S)).figure) for _ in range(2))
    assert first == second
    assert (b"/FontFile2" in first["pdf"], b"/Type3" in first["pdf"], b"CreationDate" in first["pdf"]) == (
        True,
        False,
        False,
    )
    assert dict(mpl.rcParams) == before
    with pytest.raises(mcroc.InputError, match="Unknown figure format 'bmp'"):
        mcroc.save_figure(Figure(), tmp_path / "figure.bmp")


def test_models_differ_without_colour():
    assert len({(style.linestyle, style.marker) for style in model_styles(map(str, range(40))).values()}) == 40


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (0.5, "cannot draw a float"),
        ({}, "holds none"),
        ({"a": mcroc.Confusion(1, 1, 1, 1), "b": 2}, "'Confusion', 'int'"),
    ],
)
def test_what_has_no_shape_is_refused(given, message):
    with pytest.raises(mcroc.InputError, match=message):
        mcroc.plot(given)
    assert pyplot.get_fignums() == []
