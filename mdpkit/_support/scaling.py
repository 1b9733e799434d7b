"""Scalers by name, which bring columns in different units to a common range."""

from typing import Any

from mdpkit._support.arguments import one_of

_SCALERS = {"none": "FunctionTransformer", "standard": "StandardScaler", "minmax": "MinMaxScaler"}


def scaler(name: str) -> Any:
    from sklearn import preprocessing

    return getattr(preprocessing, _SCALERS[one_of("scaling", name, _SCALERS)])()
