"""Answers the questions of oracle_test.go with SciPy and scikit-learn."""

import json
import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import stats
from sklearn.linear_model import LogisticRegression, LogisticRegressionCV, Ridge, RidgeCV
from sklearn.metrics import accuracy_score, roc_auc_score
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


def predict(x: Array, y: Array, held: list[int], groups: int, nested: bool) -> Array:
    train = np.setdiff1d(np.arange(len(y)), held)
    scaler = StandardScaler().fit(x[train])
    z, new, y = scaler.transform(x[train]), scaler.transform(x[held]), y[train]
    if groups == 0:
        model = RidgeCV(np.logspace(-2, 3, 11)) if nested else Ridge(penalty(z, y))
        return np.asarray(model.fit(z, y).predict(new)[:, None])
    targets = np.eye(groups)[y.astype(int)]
    strength = penalty(z, targets) * targets.var(axis=0).mean()
    single = LogisticRegression(C=1 / strength, solver="newton-cholesky", tol=1e-10)
    model = LogisticRegressionCV(Cs=4, cv=3, scoring="neg_log_loss") if nested else OneVsRestClassifier(single)
    return np.asarray(model.fit(z, y).predict_proba(new))


def cross_validate(x: Array, y: Array, folds: list[list[int]], groups: int, nested: bool) -> tuple[Array, list[float]]:
    out = np.zeros((len(y), max(groups, 1)))
    for held in folds:
        out[held] = predict(x, y, held, groups, nested)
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
        found["Nested"] = np.mean([cross_validate(x, y, folds, groups, True)[1][0] for folds in q["Folds"][:2]])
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
