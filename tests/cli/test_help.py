from support.commands import atlas


def test_a_commands_help_keeps_the_capitals_of_its_summary():
    assert "Show what a Python function" in atlas("api", "--help").stdout
