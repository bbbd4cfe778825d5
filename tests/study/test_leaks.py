"""The signs of a leak, found many columns at a time, against their definitions for one column."""

from collections import Counter
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest

from mcroc.learners.dataset import Dataset
from mcroc.study import feature_blocks
from mcroc.study.fingerprint import dataset_digest, digest
from mcroc.study.leaks import leak_warnings
from mcroc.study.splits import Split


def is_id(column):
    values = column.dropna().tolist()
    if column.dtype == "category":
        return len(set(values)) >= 20 and len(set(values)) > 0.5 * len(values)
    if len(set(values)) < 20 or len(set(values)) <= 0.95 * len(values) or any(value % 1 for value in values):
        return False
    return sorted(values) in (values, values[::-1]) or max(values) - min(values) < 2 * len(values)


def is_copy(column, truth):
    usual, most = Counter(sorted(truth)).most_common(1)[0]
    by_value = [Counter(own) for _, own in pd.Series(truth).groupby(column, dropna=False, observed=True)]
    right = sum(max(own.values()) if own.total() > 1 else own[usual] for own in by_value)
    if len(truth) - right <= 0.05 * (len(truth) - most):
        return True
    if column.dtype == "category" or column.isna().any():
        return False
    ranges = sorted((own.min(), own.max()) for _, own in column.groupby(truth))
    return all(below[1] < above[0] for below, above in pairwise(ranges))


def mixed_features(rng, truth):
    n = len(truth)
    kinds = [
        rng.normal(size=n),
        rng.integers(3, size=n) * rng.choice([-1.0, 1.0], n),
        truth * rng.choice([-1.0, 1.0], n),
        np.where(rng.random(n) < 0.03, 1, truth),
        rng.random(n) * 0.99 - truth,
        rng.random(n) * 1.05 + truth,
        rng.permutation(n),
        rng.permutation(n) * 3,
        np.arange(n) * -7,
        rng.integers(n, size=n),
    ]
    kinds = [values.astype(float) for values in kinds]
    kinds += [np.where(rng.random(n) < 0.04, np.nan, values) for values in kinds]
    kinds += [pd.Series(values).astype("category").cat.rename_categories(str) for values in kinds]
    return pd.DataFrame({f"x{place}": kinds[place] for place in rng.permutation(len(kinds))})


@pytest.mark.parametrize("seed", range(5))
def test_suspect_features_and_duplicates_follow_their_definitions(seed, monkeypatch):
    monkeypatch.setattr(feature_blocks, "_CELLS_AT_ONCE", 500)
    rng = np.random.default_rng(seed)
    truth = rng.choice([0, 1, 3, 4], 70)
    features = mixed_features(rng, truth)
    features.iloc[-1] = features.iloc[0] if seed % 2 else features.iloc[-1]
    split = Split(1, None, np.arange(50), np.arange(50, 70))
    found = leak_warnings(Dataset("d", features, tuple("abcde"), truth), [split], 0)
    expected = [
        f"Feature {name!r} looks like {'an id' if is_id(column) else 'a copy of the target'}"
        for name, column in features.items()
        if is_id(column) or is_copy(column, truth)
    ]
    assert 10 < len(expected) < 35
    assert [text.partition(":")[0] for text in found[: len(expected)]] == expected
    assert [text[:17] for text in found[len(expected) :]] == ["1 of 20 test rows"] * (seed % 2)


def test_rows_with_the_same_values_in_other_columns_are_no_duplicates():
    features = pd.DataFrame({"a": [1.0, 2.0], "b": [2.0, 1.0]})
    split = Split(1, None, np.array([0]), np.array([1]))
    assert leak_warnings(Dataset("d", features, ("x", "y"), np.arange(2)), [split], 0) == []


def test_a_digest_is_of_each_column_in_turn():
    truth = np.arange(30) % 2
    features = mixed_features(np.random.default_rng(0), truth)
    columns = [
        digest(name, own.cat.categories.tolist(), own.cat.codes.to_numpy())
        if own.dtype == "category"
        else digest(name, own.to_numpy())
        for name, own in features.items()
    ]
    assert dataset_digest(Dataset("d", features, ("x", "y"), truth)) == digest(columns, ("x", "y"), truth, None, None)


def test_the_other_one_hot_columns_of_a_target_are_pointed_out():
    marks = np.eye(4)[np.arange(40) % 4]
    features = pd.DataFrame({"even": np.arange(40) // 20, "a": marks[:, 0], "b": marks[:, 1], "c": marks[:, 2]})
    dataset = Dataset("hot", features, ("0", "1"), marks[:, 3].astype(np.int32))
    found = leak_warnings(dataset, [Split(1, None, np.arange(20), np.arange(20, 40))], usual_duplicates=1)
    assert [text.split()[1] for text in found if "one-hot" in text] == ["'a'", "'b'", "'c'"]
