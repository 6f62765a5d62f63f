import pytest

from mcmcpdf import InputError
from mcmcpdf.cli.init import bundled_files, init


def test_each_listed_name_is_written_unchanged(tmp_path, capsys):
    init()
    names = capsys.readouterr().out.split()
    assert {"hera.yaml", "one-node.sbatch"} <= set(names)
    for name in names:
        init(name, tmp_path)
        assert (tmp_path / name).read_bytes() == bundled_files()[name].read_bytes()


def test_nothing_is_overwritten(tmp_path):
    (card := tmp_path / "mine.yaml").write_text("mine")
    with pytest.raises(InputError, match="exists"):
        init("hera", card)
    assert card.read_text() == "mine"


def test_an_unknown_name_lists_the_known_ones(tmp_path):
    with pytest.raises(InputError, match=r"hera\.yaml"):
        init("../pyproject.toml", tmp_path)
