"""Talks to denyline as an AI assistant does, with the MCP SDK's own client."""

import json
from contextlib import asynccontextmanager

import httpx2
from mcp import Client
from mcp.client.streamable_http import streamable_http_client


@asynccontextmanager
async def over_http(url, token=None, *, mode="auto", **options):
    headers = {"Authorization": f"Bearer {token}"} if token else {}
    async with (
        httpx2.AsyncClient(headers=headers, verify=False, **options) as http,
        Client(streamable_http_client(f"{url}/mcp", http_client=http), mode=mode) as client,
    ):
        yield client


def data_of(result):
    assert not result.is_error, result.content
    answer = json.loads(result.content[0].text)
    assert answer == result.structured_content
    assert "untrusted data" in answer["notice"]
    return answer["data"]


def error_of(result):
    assert result.is_error, result.content
    return result.content[0].text
