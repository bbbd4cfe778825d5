import warnings
from unittest.mock import create_autospec
from urllib.error import URLError

import pytest
from sklearn import datasets
from sklearn.utils import Bunch

from mcroc.errors import InputError
from mcroc.study.data_config import DatasetConfig
from mcroc.study.sources import load_dataset
from tests.study.helpers import frame


@pytest.fixture
def fetch(monkeypatch):
    table = frame().astype({"y": "category"}).assign(colour=[1, 2, 3] * 20).astype({"colour": "category"})
    bunch = Bunch(frame=table, target_names=["y"], details={"name": "blobs", "version": "2"})
    mock = create_autospec(datasets.fetch_openml, return_value=bunch)
    monkeypatch.setattr(datasets, "fetch_openml", mock)
    return mock


def test_openml_gives_the_default_target_and_its_own_warnings(fetch):
    def warn_and_answer(**options):
        warnings.warn("Version 2 of dataset blobs is inactive", stacklevel=1)
        return fetch.return_value

    fetch.side_effect = warn_and_answer
    dataset = load_dataset("d", DatasetConfig(openml=61, drop="z"))
    fetch.assert_called_once_with(data_id=61, as_frame=True)
    assert dataset.classes == ("a", "b", "c")
    assert dataset.features.dtypes.astype(str).to_dict() == {"x": "float64", "colour": "category"}
    assert dataset.notes[:2] == (
        "OpenML data set 61: blobs, version 2.",
        "Version 2 of dataset blobs is inactive",
    )


def test_without_a_default_target_the_config_names_one(fetch):
    fetch.return_value.target_names = []
    with pytest.raises(InputError, match="Set target to one of"):
        load_dataset("d", DatasetConfig(openml=61))
    assert load_dataset("d", DatasetConfig(openml=61, target="colour")).classes == ("1", "2", "3")


def test_no_connection_is_bad_input(fetch):
    fetch.side_effect = URLError("no route")
    with pytest.raises(InputError, match=r"Cannot get data set 61 from OpenML.*no route"):
        load_dataset("d", DatasetConfig(openml=61))
