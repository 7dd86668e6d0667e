"""ADK's GCPSkillRegistry."""

import asyncio
import os

from common import BASE, CREDENTIALS
from google.adk.integrations.skill_registry import GCPSkillRegistry

os.environ["AGENT_REGISTRY_ENDPOINT"] = f"{BASE}/v1alpha"
registry = GCPSkillRegistry(project_id="local", location="global", credentials=CREDENTIALS)

skill = asyncio.run(registry.get_skill(name="private-release-notes"))
assert skill.frontmatter.name == "release-notes"
assert "merged changes" in skill.instructions
assert skill.resources.references == {"style.md": "Be brief."}
