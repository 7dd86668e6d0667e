"""ADK's GCPSkillRegistry."""

import asyncio
import os

from common import BASE, CREDENTIALS
from google.adk.integrations.skill_registry import GCPSkillRegistry

os.environ["AGENT_REGISTRY_ENDPOINT"] = f"{BASE}/v1alpha"
registry = GCPSkillRegistry(project_id="local", location="global", credentials=CREDENTIALS)

hits = asyncio.run(registry.search_skills(query="summarise the merged changes"))
skill = asyncio.run(registry.get_skill(name=hits[0].name))
assert skill.frontmatter.name == "release-notes"
assert "merged changes" in skill.instructions
assert skill.resources.references == {"style.md": "Be brief."}
