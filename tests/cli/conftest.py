import pytest

from yoin.cli import main


@pytest.fixture
def yoin(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run(line, status=0):
        with pytest.raises(SystemExit) as exit:
            main(line.split())
        printed = capsys.readouterr()
        assert exit.value.code == status, printed.err
        # Which test is the first to need a kernel depends on their order.
        return printed._replace(err=printed.err.replace("Compiling for this processor. This happens once.\n", ""))

    return run
