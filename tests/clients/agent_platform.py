"""The Agent Platform SDK's client.skills."""

import base64

import agentplatform
from common import BASE, CREDENTIALS, LOCATION, skill_zip

skills = agentplatform.Client(
    project="local", location="global", credentials=CREDENTIALS, http_options={"base_url": BASE}
).skills
name = f"{LOCATION}/skills/demo"

made = skills.create(
    skill_id="demo", display_name="Demo", description="d", config={"local_path": "release-notes"}
)
assert (made.name, made.display_name, made.state) == (name, "Demo", "ACTIVE")

second = skill_zip("demo", "Two.")
updated = skills.update(name=name, config={"display_name": "Again", "zipped_filesystem": second})
assert (updated.display_name, updated.description) == ("Again", "d")
assert base64.b64decode(skills.get(name=name).zipped_filesystem) == second
assert name in [skill.name for skill in skills.list(config={"page_size": 1})]

revisions = skills.revisions.list(name=name).skill_revisions
assert len(revisions) == 2
assert skills.revisions.get(name=revisions[1].name).name == f"{name}/revisions/rev-1"

hits = skills.retrieve(query="greet with hello", config={"top_k": 1}).retrieved_skills
assert [hit.skill_name for hit in hits] == [name]

try:
    bad = {"zipped_filesystem": skill_zip("Bad Name", "One.")}
    skills.create(skill_id="bad", display_name="Bad", description="d", config=bad)
except RuntimeError as failure:
    assert "name-format" in str(failure)
else:
    raise AssertionError("a bad payload must fail its operation")

skills.delete(name=name)
assert [skill.name for skill in skills.list() if skill.skill_source == "USER"] == [
    f"{LOCATION}/skills/release-notes"
]
