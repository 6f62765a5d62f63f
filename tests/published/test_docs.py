import shlex
import subprocess

from tests.output.examples import examples
from tests.published.commands import call


def test_the_eic_example(own_sets, tmp_path, monkeypatch, capsys):
    """With a small set of our own under CT18's name."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "CT18NNLO").mkdir()
    for file in (own_sets / "hessian").iterdir():
        (tmp_path / "CT18NNLO" / file.name.replace("hessian", "CT18NNLO")).symlink_to(file)
    (_, shell), (_, python) = examples("published-sets.md")
    files, *commands = shell.split("\nmcmcpdf ")
    subprocess.run(["sh", "-e", "-c", files + "\n"], check=True)
    for command in commands:
        call(*shlex.split(command))
    exec(python, {})
    assert all(0 < float(ratio) < 1.02 for ratio in capsys.readouterr().out.strip("[]\n").split())
