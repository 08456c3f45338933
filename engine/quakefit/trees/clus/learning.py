"""The models that a settings file asks for, under the names that Clus gives them."""

from typing import Literal, NamedTuple

import numpy as np

from quakefit.base.executor import Executor
from quakefit.trees.clus.data import Data
from quakefit.trees.clus.settings import Settings
from quakefit.trees.forest import LEAF, Forest
from quakefit.trees.rules import Rule, RuleSet, paths
from quakefit.trees.rules.fitting import MOST_RULES, Descent, fit_rules, random_depths
from quakefit.trees.targets import misclassified, votes
from quakefit.trees.tree import pruning
from quakefit.trees.tree.error_pruning import c45
from quakefit.trees.tree.growing import (
    NO_LIMIT,
    Bagging,
    Grown,
    Limits,
    Tree,
    columns_to_draw,
    critical_values,
    grow_forest,
    grow_tree,
)
from quakefit.trees.tree.sample import Sample

Mode = Literal["tree", "forest", "rules"]


class DecisionList(NamedTuple):
    """A tree's rules, unweighted. The first that fires predicts."""

    rules: list[Rule]
    default: Rule

    def predict(self, x: np.ndarray) -> np.ndarray:
        values, x = np.tile(self.default.values, (len(x), 1)), np.asfortranarray(x)
        for rule in reversed(self.rules):
            values[rule.fires(x)] = rule.values
        return values


Model = Forest | RuleSet | DecisionList


class Learnt(NamedTuple):
    models: dict[str, Model]
    sample: Sample
    grown: Grown | None = None


def check_settings(settings: Settings, mode: Mode, data: Data) -> list[str]:
    """Refuses what this mode cannot honour. Gives a remark on each setting that has no effect."""
    method, converted = settings["PruningMethod"], settings["ConvertToRules"] != "No"
    needed = {"PredictionMethod": "DecisionList"} if mode == "tree" and converted else {}
    if mode == "rules":
        needed = {
            "CoveringMethod": "RulesFromTree",
            "PredictionMethod": "GDOptimized",
            "ConvertToRules": "AllNodes",
        }
    for key, value in needed.items():
        if settings[key] != value:
            flag = "with" if mode == "rules" else "without"
            raise settings.fault(key, f"{flag} -rules, only {value} is supported.")
    nominal = any(target.categories for target in data.targets)
    if nominal and mode == "rules":
        raise settings.fault("Target", "-rules fits numeric targets alone. Use -forest.")
    if mode == "tree" and nominal and method in ("M5", "M5Multi"):
        raise settings.fault("PruningMethod", "this is for numeric targets.")
    if mode == "tree" and method == "C4.5" and not data.classifies:
        raise settings.fault("PruningMethod", "this is for nominal targets.")
    if nominal and settings["ClassWeights"].strip("[]{} ") not in ("", "0", "0.0"):
        raise settings.fault("ClassWeights", "this is not supported. Remove it.")
    if mode == "tree" and method == "ReducedErrorVSB" and not settings["PruneSet"]:
        raise settings.fault("PruningMethod", "this needs a PruneSet under [Data].")
    if mode == "tree" and method == "Garofalakis" and not settings["MaxSize"]:
        raise settings.fault("PruningMethod", "this needs a MaxSize under [Constraints].")
    for key in ("OOBestimate", "FeatureRanking"):
        unbagged = mode == "forest" and settings["EnsembleMethod"] == "RSubspaces"
        if unbagged and settings[key] in (True, "Yes", "RForest"):
            raise settings.fault(key, "RSubspaces leaves no row out of a bag.")

    remarks = [f"{settings.place(key)}: this output is not written." for key in settings.extras]
    if mode == "tree" and settings.has("Ensemble"):
        remarks.append(
            "[Ensemble] has no effect, because -forest was not given: one tree is grown."
        )
    if mode == "tree" and method == "None" and settings["MaxSize"]:
        remarks.append(f"{settings.place('MaxSize')}: no effect with PruningMethod = None.")
    if mode != "rules" and settings.has("Rules"):
        remarks.append("[Rules] has no effect, because -rules was not given.")
    if data.uses_entropy(settings):
        ignored = (k for k in ("FTest", "Weights", "ClusteringWeights") if settings.changed(k))
        remarks += [f"{settings.place(key)}: no effect with Heuristic = Gain." for key in ignored]
    idle = {
        "PruningMethod": mode != "tree" and method not in ("Default", "None"),
        "MaxSize": mode != "tree" and settings["MaxSize"],
        "ConvertToRules": mode == "forest" and converted,
        "OOBestimate": mode == "rules" and settings["OOBestimate"],
        "FeatureRanking": mode == "rules" and settings["FeatureRanking"] not in ("No", "None"),
    }
    return remarks + [f"{settings.place(k)}: no effect with -{mode}." for k in idle if idle[k]]


def learn(
    settings: Settings,
    mode: Mode,
    train: Data,
    prune: Data | None,
    seed: int,
    executor: Executor | None,
) -> Learnt:
    sample, method = train.sample(settings), settings["EnsembleMethod"]
    depth, drawn = settings["MaxDepth"], mode != "tree" and method != "Bagging"
    limits = Limits(
        min_weight=max(settings["MinimalWeight"], 1e-6),
        min_rows=settings["MinimalNumberExamples"],
        max_depth=NO_LIMIT if depth is None else depth,
        critical=critical_values(
            1 if train.uses_entropy(settings) else settings["FTest"], as_clus=True
        ),
        columns=columns_to_draw(
            settings["SelectRandomSubspaces"] if drawn else None, len(sample.nominal)
        ),
        subspace=drawn and method != "RForest",
        subsets=settings["NominalSubsetTests"],
        middle=settings["SplitPosition"] == "Middle",
    )
    models: dict[str, Model] = {"Default": grow_tree(sample, Limits(max_depth=0)).forest}
    if mode == "tree":
        return Learnt(models | _trees(settings, train, sample, limits, prune), sample)

    trees, varied = settings["Iterations"], settings["EnsembleRandomDepth"] and depth is not None
    bagging = Bagging(
        trees,
        0 if method == "RSubspaces" else settings["BagSize"] or None,
        random_depths(depth, trees, seed) if varied else None,
        as_clus=mode == "forest",
    )
    if mode == "forest":
        grown = grow_forest(sample, limits, bagging, seed, executor=executor)
        if settings["VotingType"] == "Majority":
            values = np.ascontiguousarray(votes(train.targets, grown.forest.values))
            grown = grown._replace(forest=grown.forest._replace(values=values))
        return Learnt(models | {"Original": grown.forest}, sample, grown)
    fitted = fit_rules(sample, limits, bagging, _descent(settings), seed, executor=executor)
    return Learnt(models | {"Original": fitted.forest, "Rules": fitted.rules}, sample)


def _trees(
    settings: Settings, train: Data, sample: Sample, limits: Limits, prune: Data | None
) -> dict[str, Model]:
    trees = {"Original": grow_tree(sample, limits)}
    if settings["PruningMethod"] != "None":
        trees["Pruned"] = _pruned(trees["Original"], settings, train, sample, prune)
    models: dict[str, Model] = {name: tree.forest for name, tree in trees.items()}
    if settings["ConvertToRules"] != "No":
        name, (forest, means, _) = trees.popitem()
        rules = [
            Rule(conditions, means[node], covered=forest.weights[node])
            for node, conditions in paths(forest, sample.levels * sample.nominal)
            if settings["ConvertToRules"] == "AllNodes" or forest.nodes["column"][node] == LEAF
        ]
        models[f"Rules-{name}"] = DecisionList(rules, Rule((), means[0], covered=forest.weights[0]))
    return models


def _pruned(
    tree: Tree, settings: Settings, train: Data, sample: Sample, prune: Data | None
) -> Tree:
    """A tree with both numeric and nominal targets has no pruning by default."""
    method, targets = settings["PruningMethod"], train.targets
    if prune is not None and method in ("Default", "ReducedErrorVSB"):
        return pruning.reduced_error(tree, prune.x, prune.y, votes(targets, tree.means))
    if settings["MaxSize"]:
        if train.classifies:
            errors = tree.forest.weights * misclassified(targets, tree.means)
            tree = tree._replace(squares=errors[:, None].round(9))
        return pruning.to_size(tree, (settings["MaxSize"] + 1) // 2)
    if any(target.categories for target in targets):
        return c45(tree, sample, targets) if train.classifies else tree
    return pruning.m5(tree, settings["M5PruningMult"], each_column=method == "M5Multi")


def _descent(settings: Settings) -> Descent:
    lowest, dynamic = settings["OptGDGradTreshold"], settings["OptGDIsDynStepsize"]
    return Descent(
        max_rules=settings["OptGDMaxNbWeights"] or MOST_RULES,
        steps=settings["OptGDMaxIter"],
        thresholds=np.linspace(lowest, 1, settings["OptGDNbOfTParameterTry"])[::-1].tolist(),
        step=1.0 if dynamic else settings["OptGDStepSize"],
        step_unit="trace" if dynamic else "none",
        validation=settings["OptGDEarlyStopAmount"],
        patience=settings["OptGDEarlyStopTreshold"],
        every_threshold=not settings["OptGDEarlyTTryStop"],
        least_weight=settings["OptRuleWeightThreshold"],
    )
