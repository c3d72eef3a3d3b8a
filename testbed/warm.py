"""Loaded once by the process that ticks are forked from, so that each starts in milliseconds."""

import logging

import testbed.world  # noqa: F401
from orchestrator.marketplaces.mturk.client import MturkClient

MturkClient("http://127.0.0.1:9", {"aws_access_key_id": "unused", "aws_secret_access_key": "unused"}).close()
logging.raiseExceptions = False  # the log can't be written when the disk is full
