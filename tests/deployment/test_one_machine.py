import pytest
from django.core.management import CommandError, call_command

from tests.deployment.hosts import refusal


def test_a_second_server_on_a_data_folder_is_refused_until_the_first_is_killed(server, tmp_path):
    assert f"Another `blin serve` is already running on {tmp_path / 'data'}" in refusal(server, "serve", "--port", "0")
    assert server.token
    server.run("backup", tmp_path / "backup.zip")
    server.kill()
    server.start()


@pytest.mark.parametrize("command", ["web", "worker", "beat"])
def test_separate_processes_ask_for_redis(command):
    with pytest.raises(CommandError, match="Set REDIS_URL"):
        call_command(command)
