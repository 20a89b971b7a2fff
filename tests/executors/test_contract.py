"""Each executor that needs no batch system, against the suite that plugin authors get."""

from adda.testing import ExecutorContract


class TestLocal(ExecutorContract):
    executor, seconds = {"local": {}}, 6


class TestDask(ExecutorContract):
    executor = {"dask": {"workers": 2}}
