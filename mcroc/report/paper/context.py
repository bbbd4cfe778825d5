"""What a paper's items are made from: the run, the page, and who is shown under what name."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from mcroc.analysis.across import Across, across_datasets
from mcroc.analysis.places import Places
from mcroc.analysis.run import Run
from mcroc.inference.ranks import Ranks
from mcroc.rich_text import marked, unmarked
from mcroc.study.paper_config import PaperSettings
from mcroc.study.paper_items import listed
from mcroc.venues import Page


@dataclass(frozen=True)
class Item:
    """A figure, a table or a text. `make` gives its files' contents by what follows the name, such as ".tex"."""

    name: str
    make: Callable[[], Mapping[str, bytes | str]]


@dataclass(frozen=True, eq=False)
class Paper:
    """An `item` is a figure's or a table's part of the config."""

    run: Run
    settings: PaperSettings

    @cached_property
    def page(self) -> Page:
        return self.settings.page

    @cached_property
    def places(self) -> Places:
        return Places(self.run)

    @cached_property
    def known(self) -> dict[str, list[str]]:
        """By factor, the levels that the run has, in its own order."""
        results, entries = self.run.results, self.run.manifest["datasets"].values()
        known = {factor: list(results[factor].unique()) for factor in ("dataset", "model", "strategy")}
        known["model"].sort(key=[*self.run.manifest["models"], *known["model"]].index)
        known["class"] = list(dict.fromkeys(name for entry in entries for name in entry.get("classes", ())))
        known["subgroup"] = [name for name in results["subgroup"].unique() if name]
        return known

    def levels(self, factor: str, item: Any = None) -> list[str]:
        """Who is shown, in order. A swept data set stands for its variants, and a model that failed is left out."""
        known = self.known[factor]
        wanted = listed(item, factor) or listed(self.settings, factor) or known
        found = (one for name in wanted for one in ([name] if name in known else self._variants(factor, name)))
        return list(dict.fromkeys(found))

    def _variants(self, factor: str, name: str) -> list[str]:
        entries = self.run.manifest["datasets"]
        return [one for one in self.known[factor] if factor == "dataset" and entries[one].get("source") == name]

    def name(self, factor: str, key: str) -> str:
        """How a level is shown, with its mathematics marked as `mcroc.rich_text` does. A strategy has its title."""
        if typed := self.typed_name(factor, key):
            return marked(typed)
        source = self.run.manifest["datasets"].get(key, {}).get("source", key) if factor == "dataset" else key
        if key.startswith(f"{source}(") and (typed := self.typed_name(factor, source)):
            return f"{marked(typed)} {unmarked(key.removeprefix(source))}"  # a step of a sweep
        return unmarked(self._strategy_titles.get(key, key) if factor == "strategy" else key)

    def typed_name(self, factor: str, key: str) -> str | None:
        return self.settings.names_of.get(factor, {}).get(key) or self.settings.names.get(key)

    def is_nameless(self, factor: str, key: str) -> bool:
        """The only data set or model of `mcroc eval` is called after a file or a column, which a caption leaves out."""
        is_lone = factor in ("dataset", "model") and len(self.known[factor]) == 1
        return is_lone and not self.run.folder.holds_study and not self.typed_name(factor, key)

    def classes_of(self, dataset: str) -> list[str]:
        """Those that have rows."""
        return [name for name, count in self.run.manifest["datasets"][dataset].get("classes", {}).items() if count]

    @cached_property
    def _strategy_titles(self) -> dict[str, str]:
        return self.run.settings.strategy_titles

    def results(self, item: Any = None) -> pd.DataFrame:
        """The rows of results.csv for the data sets, models and strategies that are shown."""
        results = self.run.results
        for factor in ("dataset", "model", "strategy"):
            results = results[results[factor].isin(self.levels(factor, item))]
        return results

    def across(self, item: Any = None) -> Across:
        """Ranks among the models that are shown, on the data sets that are shown."""
        results = self.results(item)
        entries, settings = self.run.manifest["datasets"], self.run.settings
        asked = settings.control, settings.reference, settings.development
        return across_datasets(results, entries, settings.confidence_level, *asked)

    def ranks(self, strategy: str, item: Any = None) -> Ranks | None:
        return self.across(item).ranks.get(strategy)
