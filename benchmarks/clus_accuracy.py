"""Test error of forests and rule ensembles, over seeds, against Clus's stored predictions.

    python benchmarks/clus_accuracy.py FOLDER [--seeds 30]

FOLDER has a folder for each data set, with settings files and the predictions that Clus wrote.
The error is the mean over the targets of the RMSE ÷ that of predicting the training mean.
"""

import argparse
from pathlib import Path

import numpy as np

import quakefit as qf
from quakefit.base.tables.arff import read_arff
from quakefit.trees.clus.data import read_other, read_training
from quakefit.trees.clus.learning import learn
from quakefit.trees.clus.settings import read_settings


def compare(path, seeds):
    settings = read_settings(path)
    train = read_training(settings)
    test = read_other(settings, "TestSet", train)
    mode, name = ("rules", "Rules") if settings.has("Rules") else ("forest", "Original")

    def error(predicted):
        squares = [
            np.mean((part - test.y) ** 2, axis=0) for part in (predicted, train.y.mean(axis=0))
        ]
        return np.mean(np.sqrt(squares[0] / squares[1]))

    def estimator(seed):
        if mode == "rules":
            return qf.RuleEnsemble(settings["OptGDMaxNbWeights"], random_state=seed)
        columns = "targets" if train.clustering == train.target else "all"
        return qf.ClusteringForest(settings["Iterations"], cluster_on=columns, random_state=seed)

    stored = read_arff(path.with_suffix(".test.pred.arff")).table
    clus = error(np.column_stack([stored.numbers(f"{name}-p-{t}") for t in train.targets]))
    models = (learn(settings, mode, train, None, seed, None).models[name] for seed in range(seeds))
    fitted = (estimator(seed).fit(train.x, train.y) for seed in range(seeds))
    means = [np.mean([error(model.predict(test.x)) for model in part]) for part in (models, fitted)]
    cells = "".join(f"{mean:10.3f} ({mean / clus - 1:+.1%})" for mean in means)
    print(f"{f'{path.parent.name}/{path.stem}':28}{clus:6.3f}{cells}")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seeds", type=int, default=30)
    options = parser.parse_args()
    print(f"{'':28}{'Clus':>6}{'quakefit clus':>18}{'estimator':>18}")
    for path in sorted(options.folder.glob("*/*.s")):
        if path.stem.startswith(("forest", "fire")) or path.stem.endswith("forest"):
            compare(path, options.seeds)


if __name__ == "__main__":
    main()
