import sys

import pytest

from imitari.cli.main import main


@pytest.fixture
def imitari(monkeypatch, capsys):
    """Gives the exit code, and what went to standard output and standard error."""
    monkeypatch.setattr("imitari.cli.main.gc.freeze", lambda: None)
    monkeypatch.setattr("logging.Logger.addHandler", lambda *_: None)

    def command(*arguments):
        monkeypatch.setattr(sys, "argv", ["imitari", *arguments])
        with pytest.raises(SystemExit) as ended:
            main()
        return ended.value.code, *capsys.readouterr()

    return command
