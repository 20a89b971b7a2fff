import os

import pytest

from adda.testing import make_study


@pytest.fixture(scope="session")
def empty_home(tmp_path_factory):
    return tmp_path_factory.mktemp("home")


@pytest.fixture(autouse=True)
def no_credentials(monkeypatch, empty_home):
    """No test can reach a hosted model, or read the developer's own settings."""
    for name in list(os.environ):
        if name.startswith(
            (
                "ANTHROPIC_",
                "OPENAI_",
                "OPENROUTER_",
                "CLAUDE",
                "CODEX",
                "OPENCODE",
                "OPENALEX",
                "XDG_",
                "JUPYTER",
                "ADDA_",
            )
        ):
            monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(empty_home))


@pytest.fixture
def study(tmp_path):
    return make_study(tmp_path / "study")
