"""Six classifiers of scikit-learn, tuned as a careful user would: on five stratified folds."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.cross_decomposition import PLSRegression
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

SCALINGS = [StandardScaler(), "passthrough"]


class PLSDA(ClassifierMixin, BaseEstimator):
    """Partial least squares on one column for each class; the highest prediction wins."""

    def __init__(self, n_components: int = 2, scale: bool = True) -> None:
        self.n_components, self.scale = n_components, scale

    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        self.classes_ = np.unique(y)
        regression = PLSRegression(min(self.n_components, len(X) - 1, X.shape[1]), scale=self.scale)
        self.regression_ = regression.fit(X, y[:, None] == self.classes_)
        return self

    def predict(self, X: np.ndarray) -> np.ndarray:
        return self.classes_[self.regression_.predict(X).argmax(axis=1)]


def tuned_svc(X: np.ndarray) -> GridSearchCV:
    """Over scaling, C, and gamma as a multiple of one over the total variance."""
    grids = [
        {"scale": [scaling], "model__C": [1, 10, 100, 1000], "model__gamma": multiples / variance}
        for scaling, variance in zip(SCALINGS, [X.shape[1], X.var(axis=0).sum()], strict=True)
        for multiples in [np.array([0.01, 0.1, 1, 4])]
    ]
    return _search(_scaled(SVC()), grids)


def peers(X: np.ndarray) -> dict[str, Any]:
    """Unfitted, for these training rows."""
    logistic = _scaled(LogisticRegression(max_iter=1000))
    components = {"n_components": [1, 2, 3, 5, 8, 12, 20, 30], "scale": [True, False]}
    return {
        "SVC": tuned_svc(X),
        "logistic": _search(logistic, {"model__C": [0.01, 0.1, 1, 10, 100]}),
        "PLS-DA": _search(PLSDA(), components),
        "LDA": LinearDiscriminantAnalysis(solver="lsqr", shrinkage="auto"),
        "trees": ExtraTreesClassifier(500, random_state=0),
        "1-NN": KNeighborsClassifier(1),
    }


def _scaled(model: Any) -> Pipeline:
    return Pipeline([("scale", StandardScaler()), ("model", model)])


def _search(estimator: Any, grid: Any) -> GridSearchCV:
    return GridSearchCV(estimator, grid, cv=StratifiedKFold(5, shuffle=True, random_state=0))
