"""Drives `lodge mcp` with the handshake of older clients, then as the SDK itself chooses."""

import asyncio
import os
import sys

import jsonschema
from mcp import Client, StdioServerParameters


async def drive(mode: str) -> None:
    server = StdioServerParameters(command=sys.argv[1], args=["mcp"], env=dict(os.environ))
    async with Client(server, mode=mode) as client:
        tools = {tool.name: tool for tool in (await client.list_tools()).tools}
        for tool in tools.values():
            jsonschema.Draft202012Validator.check_schema(tool.input_schema)
        assert tools["search"].annotations.read_only_hint and tools["run_control"].annotations.destructive_hint

        added = (await client.call_tool("task_add", {"text": f"try {mode} tomorrow p1"})).structured_content
        assert added["title"] == f"try {mode}", added
        ranked = (await client.call_tool("hub_priority")).structured_content["findings"]
        assert [finding["title"] for finding in ranked] == [f"try {mode}", "Private item 1"], ranked
        found = (await client.call_tool("search", {"query": f"{mode} biopsy"})).structured_content["results"]
        assert [hit["id"] for hit in found] == [added["id"]], found
        assert not (await client.call_tool("task_update", {"ids": [added["id"]], "status": "done"})).is_error
        assert (await client.call_tool("task_add", {})).is_error
        for name in ("research", "calendar", "runs", "approvals"):
            assert not (await client.call_tool(name)).is_error, name

        assert "quick" in [prompt.name for prompt in (await client.list_prompts()).prompts]
        prompt = await client.get_prompt("quick", {"task": "fix the login"})
        assert "fix the login" in prompt.messages[0].content.text


asyncio.run(drive("legacy"))
asyncio.run(drive("auto"))
