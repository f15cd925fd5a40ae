"""Reads the settings again, from the environment as it is now."""

import runpy
import sys

import pytest

from tests.servers import ROOT


def settings_afresh():
    with pytest.MonkeyPatch.context() as patch:
        for name in [each for each in sys.modules if each.startswith("config.settings.")]:
            patch.delitem(sys.modules, name)
        return runpy.run_path(ROOT / "config/settings/__init__.py")
