"""What a wheel and an editable install hold."""

import gettext
import shutil
import zipfile

import pytest
from hatchling import build

from tests.servers import ROOT

CATALOGUE = "config/locale/eo/LC_MESSAGES/django"


@pytest.fixture
def source(tmp_path, monkeypatch):
    ignored = shutil.ignore_patterns(".*", "__pycache__", "*.mo", "tests", "benchmarks", "docs")
    source = shutil.copytree(ROOT, tmp_path / "source", ignore=ignored)
    shutil.copy(ROOT / ".gitignore", source)
    (source / CATALOGUE).parent.mkdir(parents=True)
    (source / f"{CATALOGUE}.po").write_text('msgid "Home"\nmsgstr "Hejmo"\n')
    monkeypatch.chdir(source)
    return source


def test_wheel_holds_assets_and_translations_inside_its_packages(source, tmp_path):
    with zipfile.ZipFile(tmp_path / build.build_wheel(str(tmp_path))) as wheel:
        names = wheel.namelist()
        assert gettext.GNUTranslations(wheel.open(f"{CATALOGUE}.mo")).gettext("Home") == "Hejmo"
    assert {"config/templates/base.html", "config/static/api/reference.js"} <= set(names)
    assert any(name.startswith("assistant/demo/public/") for name in names)
    folders = {name.split("/")[0] for name in names if "dist-info" not in name}
    assert folders == {"config", "assistant", "knowledge", "prompts"}


def test_editable_install_compiles_translations_and_copies_nothing(source, tmp_path):
    with zipfile.ZipFile(tmp_path / build.build_editable(str(tmp_path))) as wheel:
        assert not [name for name in wheel.namelist() if name.startswith("config/")]
    assert (source / f"{CATALOGUE}.mo").exists()
