"""The baseline for `doorsill ask`: one turn with one server, on the two SDKs and nothing else."""

import asyncio
import sys

from anthropic import AsyncAnthropic
from mcp import Client, StdioServerParameters


async def main(prompt, command, *arguments):
    server = StdioServerParameters(command=command, args=list(arguments))
    async with AsyncAnthropic() as claude, Client(server) as client:
        tools = [
            {"name": tool.name, "description": tool.description, "input_schema": tool.input_schema}
            for tool in (await client.list_tools()).tools
        ]
        messages = [{"role": "user", "content": prompt}]
        while True:
            async with claude.messages.stream(
                model="claude-sonnet-5-6", max_tokens=4096, tools=tools, messages=messages
            ) as stream:
                reply = await stream.get_final_message()
            results = []
            for block in reply.content:
                if block.type == "tool_use":
                    result = await client.call_tool(block.name, block.input)
                    answer = {"tool_use_id": block.id, "content": result.content[0].text}
                    results.append({"type": "tool_result", **answer})
            if not results:
                print(reply.content[-1].text)
                return
            messages.append({"role": "assistant", "content": [b.to_dict() for b in reply.content]})
            messages.append({"role": "user", "content": results})


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
