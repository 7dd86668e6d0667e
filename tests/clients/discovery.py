"""google-api-python-client on every method, with each reply checked against its discovery document."""

import base64
import json
import re
import urllib.request
import uuid

from common import BASE, CREDENTIALS, LOCATION, card, skill_zip
from googleapiclient.discovery import build
from googleapiclient.errors import HttpError

ask = urllib.request.Request(
    f"{BASE}/openapi.json", headers={"Authorization": f"Bearer {CREDENTIALS.token}"}
)
ADDITIONS = json.load(urllib.request.urlopen(ask))["components"]["schemas"]
KINDS = {"string": str, "boolean": bool, "integer": int, "array": list, "object": dict}
FORMATS = {
    "int64": r"-?\d+",
    "google-datetime": r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d{1,9})?Z",
    "byte": r"[A-Za-z0-9+/]*={0,2}",
}


class Api:
    def __init__(self, name, version):
        options = {"api_endpoint": f"{BASE}/"}
        self.root = build(
            name, version, credentials=CREDENTIALS, static_discovery=True, client_options=options
        )
        self.document = self.root._rootDesc
        self.called = set()

    def methods(self, path):
        resource, description = self.root, self.document
        for name in ["projects", "locations", *path]:
            resource, description = getattr(resource, name)(), description["resources"][name]
        return resource, description["methods"]

    def call(self, dotted, **arguments):
        *path, method = dotted.split(".")
        resource, methods = self.methods(path)
        reply = getattr(resource, method)(**arguments).execute()
        self.called.add(dotted)
        if not method.endswith("_media"):
            self.check(reply, methods[method]["response"], dotted)
        return reply

    def refusal(self, dotted, **arguments):
        try:
            self.call(dotted, **arguments)
        except HttpError as error:
            body = json.loads(error.content)["error"]
            assert body["code"] == error.status_code
            return body["status"]
        raise AssertionError(f"{dotted} was not refused")

    def check(self, value, schema, where):
        name = schema.get("$ref")
        schema = self.document["schemas"][name] if name else schema
        if schema["type"] == "any":
            return
        assert isinstance(value, KINDS[schema["type"]]), where
        assert value in schema.get("enum", [value]), where
        if schema.get("format") in FORMATS:
            assert re.fullmatch(FORMATS[schema["format"]], value), where
        if isinstance(value, list):
            for item in value:
                self.check(item, schema["items"], where)
        elif isinstance(value, dict) and "@type" in value:
            self.check_any(dict(value), where)
        elif isinstance(value, dict):
            for key, field in value.items():
                known = schema.get("properties", {}).get(key, schema.get("additionalProperties"))
                if known:
                    self.check(field, known, f"{where}.{key}")
                else:
                    assert key in ADDITIONS[name]["properties"], f"{where}.{key}"

    def check_any(self, value, where):
        name = value.pop("@type").rsplit(".", 1)[1]
        for known in (name, f"GoogleCloudAiplatformV1beta1{name}"):
            if known in self.document["schemas"]:
                return self.check(value, {"$ref": known}, where)
        # Skill Registry's document does not publish these.
        assert name in ("Empty", "Explanation") or name.endswith("SkillOperationMetadata"), where

    def assert_covered(self, *resources):
        for resource in resources:
            methods = {f"{resource}.{name}" for name in self.methods(resource.split("."))[1]}
            assert methods <= self.called, methods - self.called


def payload(body):
    return base64.urlsafe_b64encode(skill_zip("demo", body)).decode()


def revision(body):
    return {"archiveUploadSource": {"archiveContent": payload(body)}}


def operations(api, resource, parent, name):
    assert api.call(f"{resource}.get", name=name)["done"]
    assert name in [it["name"] for it in api.call(f"{resource}.list", name=parent)["operations"]]
    assert api.call(f"{resource}.cancel", name=name) == {}
    if "wait" in api.methods(resource.split("."))[1]:
        assert api.call(f"{resource}.wait", name=name, timeout="1s")["done"]
    api.call(f"{resource}.delete", name=name)
    assert api.refusal(f"{resource}.get", name=name) == "NOT_FOUND"


def agent_registry(version):
    api, name = Api("agentregistry", version), f"{LOCATION}/skills/private-demo-{version}"
    body = {"type": "SIMPLE", "targetState": "TARGET_STATE_DRAFT", "initialRevision": revision("1")}
    create = {"parent": LOCATION, "skillId": f"demo-{version}", "body": body}
    request_id = str(uuid.uuid4())
    made = api.call("skills.create", **create, requestId=request_id)
    assert made["response"]["name"] == name
    assert api.call("skills.create", **create, requestId=request_id) == made
    assert api.refusal("skills.create", **create) == "ALREADY_EXISTS"
    assert api.refusal("skills.get_media", name=name) == "FAILED_PRECONDITION"

    added = api.call(
        "skills.revisions.create", parent=name, skillRevisionId="second", body=revision("2")
    )
    second = added["response"]["name"]
    serve = {"targetState": "TARGET_STATE_ACTIVE", "defaultRevision": second}
    api.call("skills.patch", name=name, updateMask="targetState,defaultRevision", body=serve)
    assert api.call("skills.get", name=name)["state"] == "STATE_ACTIVE"
    assert api.call("skills.get_media", name=name) == skill_zip("demo", "2")
    assert api.call("skills.revisions.get_media", name=second) == skill_zip("demo", "2")
    assert api.call("skills.revisions.get", name=second)["frontmatter"]["metadata"] == {"a": "b"}
    assert len(api.call("skills.revisions.list", parent=name)["skillRevisions"]) == 2
    found = api.call("skills.list", parent=LOCATION, filter="frontmatter.metadata.a=b")
    assert [skill["name"] for skill in found["skills"]] == [name]
    found = api.call(
        "skills.search", parent=LOCATION, searchString="name:dem*", searchType="KEYWORD"
    )
    assert [skill["name"] for skill in found["skills"]] == [name]
    failed = api.call("skills.revisions.create", parent=name, body=revision(""))
    assert failed["error"]["code"] == 3 and "response" not in failed

    policy = api.call("skills.getIamPolicy", resource=name)
    binding = {"role": "roles/agentregistry.viewer", "members": ["user:a@example.com"]}
    policy["bindings"].append(binding)
    set_policy = {"resource": name, "body": {"policy": policy}}
    assert binding in api.call("skills.setIamPolicy", **set_policy)["bindings"]
    assert api.refusal("skills.setIamPolicy", **set_policy) == "ABORTED"
    asked = {"permissions": ["agentregistry.skills.update"]}
    assert api.call("skills.testIamPermissions", resource=name, body=asked) == asked

    publisher = api.call("publishers.list", parent=LOCATION)["publishers"][0]
    assert api.call("publishers.get", name=publisher["name"])["publisherTier"] == "PRIVATE"
    operations(api, "operations", LOCATION, made["name"])

    api.call("skills.revisions.delete", name=second)
    assert api.call("skills.get", name=name)["state"] == "STATE_DISABLED"
    assert api.refusal("skills.delete", name=name) == "FAILED_PRECONDITION"
    api.call("skills.delete", name=name, force=True)
    api.assert_covered("skills", "skills.revisions", "publishers", "operations")


def skill_registry():
    api, name = Api("aiplatform", "v1beta1"), f"{LOCATION}/skills/demo"
    body = {"displayName": "Demo", "description": "d", "zippedFilesystem": payload("1")}
    made = api.call("skills.create", parent=LOCATION, skillId="demo", body=body)
    body = {"zippedFilesystem": payload("2"), "labels": {"team": "web"}}
    updated = api.call("skills.patch", name=name, updateMask="zippedFilesystem,labels", body=body)
    skill = api.call("skills.get", name=name)
    assert base64.b64decode(skill["zippedFilesystem"]) == skill_zip("demo", "2")
    assert (skill["labels"], skill["license"]) == ({"team": "web"}, "MIT")
    sources = {
        it["name"]: it["skillSource"] for it in api.call("skills.list", parent=LOCATION)["skills"]
    }
    assert (sources[name], sources[f"{LOCATION}/skills/gcp-skill-registry"]) == ("USER", "SYSTEM")
    found = api.call("skills.retrieve", parent=LOCATION, query="hello", topK=1)
    assert found["retrievedSkills"][0]["skillName"] == name
    first = api.call("skills.revisions.list", parent=name)["skillRevisions"][1]["name"]
    then = api.call("skills.revisions.get", name=first)["skill"]
    assert base64.b64decode(then["zippedFilesystem"]) == skill_zip("demo", "1")
    api.call("skills.delete", name=name)
    operations(api, "skills.operations", name, made["name"])
    assert api.call("operations.get", name=updated["name"].replace("/skills/demo", ""))["done"]
    api.assert_covered("skills", "skills.revisions", "skills.operations")


def agents():
    api, name = Api("agentregistry", "v1"), f"{LOCATION}/services/billing"
    body = {"agentSpec": {"type": "A2A_AGENT_CARD", "content": card("refund")}}
    made = api.call("services.create", parent=LOCATION, serviceId="billing", body=body)
    assert api.call("operations.get", name=made["name"]) == made
    api.call("services.patch", name=name, updateMask="displayName", body={"displayName": "Desk"})
    agent = api.call("agents.get", name=api.call("services.get", name=name)["registryResource"])
    assert (agent["displayName"], agent["card"]["content"]) == ("Desk", card("refund"))
    assert api.call("agents.search", parent=LOCATION, body={"searchString": "desk"})["agents"] == [
        agent
    ]
    assert api.call("agents.list", parent=LOCATION, filter='protocols.type="CUSTOM"') == {}
    assert len(api.call("services.list", parent=LOCATION)["services"]) == 1
    api.call("services.delete", name=name)
    api.assert_covered("services", "agents")


agents()
agent_registry("v1")
agent_registry("v1alpha")
skill_registry()
