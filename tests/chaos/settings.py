"""The product's settings with the tripwires, and with shorter waits, so that recovery takes seconds."""

from config.settings import *  # noqa: F403
from config.settings import INSTALLED_APPS

INSTALLED_APPS = [*INSTALLED_APPS, "tests.chaos.tripwires.Tripwires"]
SIGNOFF_JOB_LEASE_SECONDS = 5
SIGNOFF_LIMITS = {"webhook_seconds": 3}
EMAIL_TIMEOUT = 3
