"""Time the AUC-split tree against scikit-learn's tree on Satellite. Exits with 1 if it is over five times slower."""

import sys
import time
import timeit
from functools import partial
from pathlib import Path

import pandas as pd
from sklearn.tree import DecisionTreeClassifier

import mcroc

MOST_TIMES_SLOWER = 5


def main() -> int:
    table = pd.read_csv(Path(__file__).parent / "data" / "satellite.csv.gz")
    X, y = table.drop(columns="classes").to_numpy(float), pd.factorize(table["classes"])[0]
    trees = {
        "scikit-learn, Gini": DecisionTreeClassifier(random_state=0),
        "scikit-learn, entropy": DecisionTreeClassifier(criterion="entropy", random_state=0),
        "mcroc, entropy": mcroc.ProbabilityTree(random_state=0),
        "mcroc, AUC split": mcroc.ProbabilityTree(criterion="auc"),
    }
    seconds = {}
    for name, tree in trees.items():
        seconds[name] = min(timeit.repeat(partial(tree.fit, X, y), timer=time.process_time, repeat=7, number=1))
        print(f"{name:22} {1000 * seconds[name]:6.1f} ms of CPU, {len(set(tree.apply(X)))} leaves")
    ratio = seconds["mcroc, AUC split"] / seconds["scikit-learn, Gini"]
    print(f"The AUC split takes {ratio:.2f} times as long as scikit-learn's default tree.")
    return int(ratio > MOST_TIMES_SLOWER)


if __name__ == "__main__":
    sys.exit(main())
