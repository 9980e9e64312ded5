"""Answers the questions of oracle_test.go with SciPy and scikit-learn."""

import json
import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import stats
from sklearn.linear_model import LogisticRegression, LogisticRegressionCV, Ridge, RidgeCV
from sklearn.metrics import accuracy_score, roc_auc_score
from sklearn.model_selection import PredefinedSplit
from sklearn.multiclass import OneVsRestClassifier
from sklearn.preprocessing import StandardScaler

Array = NDArray[np.float64]


def rank_test(x: Array, y: Array, groups: int) -> tuple[float, float]:
    if groups == 0:
        r = stats.spearmanr(x, y)
        return r.statistic, r.pvalue
    if groups == 2:
        return roc_auc_score(y, x), stats.mannwhitneyu(x[y == 1], x[y == 0]).pvalue
    r = stats.kruskal(*(x[y == g] for g in range(groups)))
    return r.statistic / (len(x) - 1), r.pvalue


def penalty(z: Array, targets: Array) -> float:
    """The one with the least generalized cross-validation error, from the hat matrix itself."""
    n, d = z.shape

    def error(alpha: float) -> float:
        hat = z @ np.linalg.solve(z.T @ z + alpha * np.eye(d), z.T) + 1 / n
        return float(np.sum((targets - hat @ targets) ** 2) / (n - np.trace(hat)) ** 2)

    return float(min(n * np.logspace(-4, 1, 11), key=error))


def by_the_same_rule(z: Array, y: Array, groups: int) -> Any:
    if groups == 0:
        return Ridge(penalty(z, y))
    targets = np.eye(groups)[y.astype(int)]
    strength = penalty(z, targets) * targets.var(axis=0).mean()
    return OneVsRestClassifier(LogisticRegression(C=1 / strength, solver="newton-cholesky", tol=1e-10))


def by_inner_folds(inner: PredefinedSplit, groups: int) -> Any:
    grid = np.logspace(-2, 2, 5)
    if groups == 0:
        return RidgeCV(grid, cv=inner, scoring="neg_mean_squared_error")
    return LogisticRegressionCV(Cs=grid, cv=inner, scoring="neg_log_loss", solver="newton-cholesky")


def cross_validate(x: Array, y: Array, folds: list[list[int]], groups: int, nested: bool) -> tuple[Array, list[float]]:
    out, fold = np.zeros((len(y), max(groups, 1))), np.zeros(len(y), dtype=int)
    for f, held in enumerate(folds):
        fold[held] = f
    for f, held in enumerate(folds):
        train = fold != f
        scaler = StandardScaler().fit(x[train])
        z, new = scaler.transform(x[train]), scaler.transform(x[held])
        # Inner folds are made of whole outer ones. If they split a subject, they would favor too weak a penalty.
        model = (
            by_inner_folds(PredefinedSplit(fold[train] % 3), groups)
            if nested
            else by_the_same_rule(z, y[train], groups)
        )
        model.fit(z, y[train])
        out[held] = model.predict_proba(new) if groups else model.predict(new)[:, None]
    if groups == 0:
        return out, [stats.pearsonr(out[:, 0], y).statistic]
    return out, [accuracy_score(y, out.argmax(axis=1)), *([roc_auc_score(y, out[:, 1])] if groups == 2 else [])]


def answer(q: dict[str, Any]) -> dict[str, Any]:
    x, y, groups = np.array(q["Loadings"]), np.array(q["Values"], dtype=float), q["Groups"]
    means, values = np.array([x[s].mean(axis=0) for s in q["Subjects"]]), y[[s[0] for s in q["Subjects"]]]
    effects, p = zip(*(rank_test(column, values, groups) for column in means.T), strict=True)
    found: dict[str, Any] = {"Effects": effects, "P": p}
    if q["Folds"]:
        outputs, scores = zip(*(cross_validate(x, y, folds, groups, False) for folds in q["Folds"]), strict=True)
        found["Scores"], found["Predicted"] = (
            np.mean(scores, axis=0).tolist(),
            np.mean(outputs, axis=0).max(axis=1).tolist(),
        )
        found["Nested"] = np.mean([cross_validate(x, y, folds, groups, True)[1][0] for folds in q["Folds"]])
    return found


with open(sys.argv[1]) as file:
    answers = [answer(q) for q in json.load(file)]
for a, q in zip(
    answers,
    stats.false_discovery_control(np.array([a["P"] for a in answers]), axis=None).reshape(len(answers), -1),
    strict=True,
):
    a["Q"] = q.tolist()
json.dump(answers, sys.stdout)
