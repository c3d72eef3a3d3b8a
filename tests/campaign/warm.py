"""Loaded once by the process that ticks are forked from, so that each starts in milliseconds."""

import logging

import orchestrator.campaign.api
import orchestrator.campaign.marketplaces.self_hosted
import orchestrator.campaign.prolific.connection
import orchestrator.hits.pages  # noqa: F401
import tests.campaign.world  # noqa: F401
from orchestrator.gateways.mturk_client import Client

Client("http://127.0.0.1:9", {"aws_access_key_id": "unused", "aws_secret_access_key": "unused"}).close()
logging.raiseExceptions = False  # the log can't be written when the disk is full
