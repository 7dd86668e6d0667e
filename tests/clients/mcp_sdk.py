"""The official MCP SDK searches and loads, over stdio and over HTTP, in both protocol styles."""

import asyncio
import os

from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client
from mcp.shared._httpx_utils import create_mcp_http_client

from mcp import Client, StdioServerParameters


async def use(transport, mode):
    async with Client(transport, mode=mode) as client:
        names = [tool.name for tool in (await client.list_tools()).tools]
        assert names == ["search_skills", "load_skill", "read_skill_file"], names
        found = await client.call_tool("search_skills", {"query": "notes for a release"})
        skill = found.structured_content["skills"][0]["id"]
        assert skill == "private-release-notes", found
        loaded = await client.call_tool("load_skill", {"skill": skill})
        assert "merged changes" in loaded.content[0].text, loaded
        arguments = {"skill": skill, "path": "references/style.md"}
        assert (await client.call_tool("read_skill_file", arguments)).content[0].text == "Be brief."
        read = await client.read_resource(f"skill://{skill}/rev-1/release-notes/SKILL.md")
        assert read.contents[0].text == loaded.content[0].text
        assert "io.modelcontextprotocol/skills" in client.server_capabilities.extensions


async def main():
    program = StdioServerParameters(command=os.environ["SKILLREG"], args=["mcp"], env=os.environ)
    headers = {"Authorization": f"Bearer {os.environ['TOKEN']}"}
    for mode in ("auto", "legacy"):
        await use(stdio_client(program), mode)
        async with create_mcp_http_client(headers) as http:
            await use(streamable_http_client(f"{os.environ['BASE']}/mcp", http_client=http), mode)


asyncio.run(main())
