"""The one table of Clus's settings: how each is read, and its default."""

import math
import re
from collections.abc import Callable
from typing import Any, NamedTuple

from quakefit.base.names import find_name
from quakefit.trees.rules.fitting import MOST_RULES

Reader = Callable[[str], Any]


class Key(NamedTuple):
    default: str
    read: Reader  # raises ValueError, with what is wanted


def _choice(*options: str) -> Reader:
    def read(text: str) -> str:
        if (found := find_name(text, options)) is None:
            raise ValueError(" or ".join(options))
        return found

    return read


def _flag(text: str) -> bool:
    return _choice("Yes", "No")({"true": "Yes", "false": "No"}.get(text.lower(), text)) == "Yes"


def _number(low: float, high: float = math.inf, whole: bool = False) -> Reader:
    def read(text: str) -> float:
        try:
            value = int(text) if whole else float(text)
        except ValueError:
            value = math.nan
        if not low <= value <= high or value == math.inf:
            limit = f" to {high:,}" if high < math.inf else ""
            raise ValueError(f"one {'whole ' * whole}number from {low:,}{limit}")
        return value

    return read


def _count(low: int, high: int = 2**31 - 1) -> Reader:
    return _number(low, high, whole=True)


def _limit(low: int) -> Reader:
    return lambda text: None if text.lower() in ("infinity", "-1") else _count(low)(text)


def _items(text: str) -> list[str]:
    """Classic Clus puts a set in braces, and CLUS+ in square brackets."""
    inner = text[1:-1] if text[0] + text[-1] in ("{}", "[]") else text
    return [item.strip() for item in inner.split(",") if item.strip()]


def _set(*options: str) -> Reader:
    return lambda text: set(map(_choice(*options), _items(text)))


def _single(read: Reader) -> Reader:
    """CLUS+ also writes one value as a list."""
    return lambda text: read(items[0] if len(items := _items(text)) == 1 else text)


def _columns(text: str) -> list[range] | None:
    if text.lower() in ("default", "none"):
        return None if text.lower() == "default" else []
    spans = [re.fullmatch(r"(\d{1,9})(?:\s*-\s*(\d{1,9}))?", item) for item in _items(text)]
    ranges = [range(int(span[1]) - 1, int(span[2] or span[1])) for span in spans if span]
    if len(ranges) < len(spans) or any(not columns or columns.start < 0 for columns in ranges):
        raise ValueError("columns, counted from 1, such as 1,4-6")
    return ranges


def _file_or_share(text: str) -> str | float | None:
    if text.lower() == "none":
        return None
    if re.fullmatch(r"[-+\d.eE]+", text):
        return _number(0, 0.99)(text) or None
    return text.strip("\"'")


def _weights(normalize: bool) -> Reader:
    def read(text: str) -> list[float | None]:
        words = ("normalize",) * normalize
        return [None if item.lower() in words else _number(0)(item) for item in _items(text)]

    return read


def _subspaces(text: str) -> int | float | str:
    named = {"0": "log2", "log": "log2", "sqrt": "sqrt"}
    try:
        return named.get(text.lower()) or _count(1)(text)
    except ValueError:
        return _number(0.001, 1)(text)


def _only(**defaults: str) -> dict[str, Key]:
    """Settings that would change the result, and are supported at their default alone."""

    def key(default: str) -> Key:
        def read(text: str) -> None:
            plain = [re.sub(r"\.0$", "", ",".join(_items(t)).lower()) for t in (text, default)]
            if plain[0] != plain[1]:
                raise ValueError(default)

        return Key(default, read)

    return {name: key(default) for name, default in defaults.items()}


def _idle(names: str) -> dict[str, Key]:
    """Settings that change no tree, forest or rule ensemble."""
    return {name: Key("", str) for name in names.split()}


def _extras(names: str) -> dict[str, Key]:
    return dict.fromkeys(names.split(), EXTRA)


EXTRA = Key("No", _flag)  # asks for output that quakefit does not write

KEYS: dict[str, dict[str, Key]] = {
    "General": {
        "RandomSeed": Key("0", _count(-(2**63), 2**63 - 1)),
        **_only(Compatibility="Latest"),
        **_idle("Verbose ResourceInfoLoaded"),
    },
    "Data": {
        "File": Key("None", lambda text: None if text.lower() == "none" else text.strip("\"'")),
        "TestSet": Key("None", _file_or_share),
        "PruneSet": Key("None", _file_or_share),
        "XVal": Key("10", _count(2)),
        **_only(RemoveMissingTarget="No", NormalizeData="None", PruneSetMax="Infinity"),
    },
    "Attributes": {
        **dict.fromkeys(("Target", "Clustering", "Descriptive"), Key("Default", _columns)),
        **dict.fromkeys(("Key", "Disable"), Key("None", _columns)),
        "Weights": Key("Normalize", _weights(normalize=True)),
        "ClusteringWeights": Key("1.0", _weights(normalize=False)),
        **_idle("ReduceMemoryNominalAttrs"),
    },
    "Constraints": {
        "MaxSize": Key("Infinity", _single(_limit(1))),
        "MaxDepth": Key("Infinity", _limit(0)),
        **_only(Syntactic="None", MaxError="0"),
    },
    "Output": {
        "ShowModels": Key(
            "{Default, Pruned, Others}", _set("Default", "Original", "Pruned", "Others")
        ),
        **dict.fromkeys(("TrainErrors", "TestErrors", "ValidErrors"), Key("Yes", _flag)),
        "WritePredictions": Key("{None}", _set("None", "Train", "Test")),
        **_idle("ShowInfo AllFoldModels"),
        **_extras(
            "AllFoldErrors AllFoldDatasets UnknownFrequency BranchFrequency PrintModelAndExamples "
            "WriteErrorFile ModelIDFiles WriteCurves OutputXMLModel OutputPythonModel "
            "OutputDatabaseQueries OutputJSONModel WriteModelFile"
        ),
    },
    "Nominal": _idle("MEstimate"),
    "Model": {
        "MinimalWeight": Key("2.0", _number(0)),
        "MinimalNumberExamples": Key("0", _count(0)),
        "NominalSubsetTests": Key("Yes", _flag),
        **_only(MinimalKnownWeight="0"),
        **_idle("ParamTuneNumberFolds ClassWeights"),
    },
    "Tree": {
        "Heuristic": Key("Default", _choice("VarianceReduction", "Gain", "Default")),
        "PruningMethod": Key(
            "Default",
            _choice("Default", "None", "M5", "M5Multi", "C4.5", "Garofalakis", "ReducedErrorVSB"),
        ),
        "M5PruningMult": Key("2.0", _number(0)),
        "FTest": Key("1.0", _single(_number(1e-12, 1))),
        "ConvertToRules": Key("No", _choice("No", "Leaves", "AllNodes")),
        "SplitPosition": Key("Exact", _choice("Exact", "Middle")),
        **_only(
            BinarySplit="Yes", Optimize="{}", SplitSampling="None", InductionOrder="DepthFirst"
        ),
        **_idle("MSENominal"),
        **_extras("AlternativeSplits"),
    },
    "Rules": {
        "CoveringMethod": Key("Standard", _choice("RulesFromTree", "Standard")),
        "PredictionMethod": Key("DecisionList", _choice("GDOptimized", "DecisionList")),
        "OptRuleWeightThreshold": Key("0.1", _number(0)),
        "OptGDMaxIter": Key("1000", _count(1)),
        "OptGDGradTreshold": Key("1", _number(0, 1)),
        "OptGDStepSize": Key("0.1", _number(1e-12)),
        "OptGDIsDynStepsize": Key("Yes", _flag),
        "OptGDMaxNbWeights": Key("0", _count(0, MOST_RULES)),
        "OptGDEarlyStopAmount": Key("0", _number(0, 0.5)),
        "OptGDEarlyStopTreshold": Key("1.1", _number(1)),
        "OptGDNbOfTParameterTry": Key("1", _count(1, 1000)),
        "OptGDEarlyTTryStop": Key("Yes", _flag),
        **_only(
            RuleAddingMethod="Always",
            RuleNbSigAtts="0",
            RandomRules="0",
            ConstrainedToFirstAttVal="No",
            OptRegPar="0",
            OptNbZeroesPar="0",
            OptDELossFunction="Squared",
            OptDefaultShiftPred="Yes",
            OptAddLinearTerms="No",
            OptOmitRulePredictions="Yes",
            OptWeightGenerality="No",
            OptNormalization="Yes",
            OptGDNbOfStepSizeReduce="Infinity",
            OptGDExternalMethod="update",
            OptGDMTGradientCombine="Avg",
            MaxRulesNb="1000",
        ),
        **_idle("PrintAllRules OptNormalizeLinearTerms OptLinearTermsTruncate"),
        **_extras("ComputeDispersion PrintRuleWiseErrors"),
    },
    "Ensemble": {
        "Iterations": Key("10", _single(_count(1, 100_000))),
        "EnsembleMethod": Key(
            "Bagging", _choice("Bagging", "RForest", "RSubspaces", "BagSubspaces")
        ),
        "SelectRandomSubspaces": Key("0", _subspaces),
        "BagSize": Key("0", _count(0)),
        "EnsembleRandomDepth": Key("No", _flag),
        "OOBestimate": Key("No", _flag),
        "FeatureRanking": Key("No", _choice("No", "Yes", "None", "RForest", "Genie3")),
        "VotingType": Key("Majority", _choice("Majority", "ProbabilityDistribution")),
        "PrintAllModels": Key("No", _flag),
        **_only(BagSelection="-1"),
        **_idle("Optimize NumberOfThreads"),
        **_extras("PrintAllModelFiles WriteEnsemblePredictions"),
    },
}
