import pytest

from ansible_collections.quorate.cluster.plugins.plugin_utils.state.connect import connect


@pytest.fixture
def ledger(tmp_path):
    with connect({"quorate_ledger": str(tmp_path / "ledger.db")}) as opened:
        yield opened
