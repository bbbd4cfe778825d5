import pytest

import mcroc
from tests.fixtures import noisy_sample
from tests.reference import expected, read


def test_one_curve_is_procs():
    assert mcroc.power(0.73, n_positive=41, n_negative=72).power == pytest.approx(
        expected("asah_tests", "power_given_n"), abs=1e-9
    )
    sizes = mcroc.sample_size(0.73, power=0.95, negatives_per_positive=1.7).class_sizes
    assert list(sizes.values()) == pytest.approx(list(expected("asah_tests", "n_given_power").values()), abs=1e-9)
    for case in ("asah_s100b", "asah_ndka", "asah_wfns"):
        found = mcroc.power(expected(case, "auc"), n_positive=41, n_negative=72)
        assert found.power == pytest.approx(expected(case, "power"), abs=1e-9)


@pytest.mark.outside_data
def test_two_curves_are_procs(outside_data):
    table = read(outside_data / "reference/asah.csv")
    pilot = (table.outcome, table.ndka, table.wfns)
    found = mcroc.comparison_power(*pilot, pos_label="Poor")
    assert found.power == pytest.approx(expected("asah_tests", "power_paired_ndka_vs_wfns"), abs=1e-9)
    sizes = mcroc.comparison_power(*pilot, pos_label="Poor", power=0.9).class_sizes
    known = expected("asah_tests", "n_paired_ndka_vs_wfns")
    assert (sizes["Poor"], sizes["Good"]) == pytest.approx((known["ncases"], known["ncontrols"]), abs=1e-9)


def test_size_and_power_are_inverses_for_any_strategy():
    y, a = noisy_sample(0)
    b = (a + noisy_sample(1)[1]) / 2
    sizes = mcroc.comparison_power(y, a, b, "vus", power=0.9).class_sizes
    assert mcroc.comparison_power(y, a, b, "vus", n_cases=sum(sizes.values())).power == pytest.approx(0.9)


@pytest.mark.parametrize(
    "call",
    [
        lambda: mcroc.power(73, n_positive=10, n_negative=10),
        lambda: mcroc.power(0.7, n_positive=0, n_negative=10),
        lambda: mcroc.sample_size(0.5),
        lambda: mcroc.sample_size(0.7, power=80),
        lambda: mcroc.comparison_power([0, 0, 1, 1], [1, 3, 2, 4], [1, 3, 2, 4]),
    ],
)
def test_impossible_requests_are_refused(call):
    with pytest.raises(mcroc.InputError):
        call()
