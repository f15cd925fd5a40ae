"""The `parloir` command's version and help."""

from tests.servers import ROOT


def test_version_is_parloirs_own_and_in_the_changelog(parloir):
    assert f"## {parloir('--version').stdout}" in (ROOT / "CHANGELOG.md").read_text()


def test_bare_command_lists_ours_and_not_djangos(parloir):
    listed = {line.split()[0] for line in parloir().stdout.splitlines() if line.startswith("  ")}
    assert {"up", "backup", "knowledge_import", "hr_import"} <= listed
    assert not {"runserver", "flush", "work"} & listed
