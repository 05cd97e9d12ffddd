"""Restoring the scenario's data in a process of its own."""


def restore_and_finish(signoff, backup, copy=None, **env):
    """`copy` is where to back the restored data up again, before any of it changes. Gives what was printed."""
    code = [
        "from django.core.management import call_command",
        f"call_command('restore', {str(backup)!r})",
        f"call_command('backup', {str(copy)!r})" if copy else "",
        "from tests.upgrades.scenario import finish; finish()",
    ]
    result = signoff.run("shell", "-c", "\n".join(code), **env)
    assert result.returncode == 0, result.stderr
    assert "The trail is intact." in result.stdout
    return result.stdout
