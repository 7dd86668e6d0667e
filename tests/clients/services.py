"""Google's generated client, on services and agents."""

from common import BASE, CREDENTIALS, LOCATION, card
from google.api_core.exceptions import BadRequest, NotFound
from google.cloud.agentregistry_v1 import AgentRegistryClient
from google.cloud.agentregistry_v1.services.agent_registry import transports

client = AgentRegistryClient(
    transport=transports.AgentRegistryRestTransport(
        host=BASE.removeprefix("http://"), url_scheme="http", credentials=CREDENTIALS
    )
)


def spec(content):
    return {"agent_spec": {"type_": "A2A_AGENT_CARD", "content": content}}


def found(text):
    agents = client.search_agents(request={"parent": LOCATION, "search_string": text})
    return [agent.name for agent in agents]


def raises(kinds, call):
    try:
        call()
    except kinds as error:
        return str(error)
    raise AssertionError("it was not refused")


create = {"parent": LOCATION, "service_id": "billing"}
service = client.create_service(**create, service=spec(card("refund"))).result()
agent = client.get_agent(name=service.registry_resource)
assert (agent.display_name, agent.skills[0].id) == ("Billing Desk", "refund")
assert agent.protocols[0].interfaces[0].protocol_binding.name == "JSONRPC"
assert found("skills.tags:money") == [agent.name]

change = {"name": service.name, **spec(card("voucher"))}
client.update_service(service=change, update_mask={"paths": ["agent_spec.content"]}).result()
assert (found("refund"), found("vouch*")) == ([], [agent.name])
assert [it.name for it in client.list_services(parent=LOCATION)] == [service.name]
assert [it.name for it in client.list_agents(parent=LOCATION)] == [agent.name]

bad = {"parent": LOCATION, "service_id": "other", "service": spec({"name": "a"})}
assert "description" in raises(BadRequest, lambda: client.create_service(**bad))
client.delete_service(name=service.name).result()
raises(NotFound, lambda: client.get_agent(name=agent.name))
