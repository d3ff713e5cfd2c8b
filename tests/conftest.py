"""Puts the checkout on Ansible's path as quorate.cluster, and makes property tests repeatable."""

import os

from ansible.plugins.loader import init_plugin_loader
from hypothesis import settings

from support.checkout import COLLECTIONS

os.environ["ANSIBLE_COLLECTIONS_PATH"] = str(COLLECTIONS)
init_plugin_loader([str(COLLECTIONS)])

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")
