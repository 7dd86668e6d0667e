"""What the scripts share. tests/suite/clients.rs starts the server that they talk to."""

import io
import os
import zipfile

from google.oauth2.credentials import Credentials

BASE = os.environ["BASE"]
CREDENTIALS = Credentials(os.environ["TOKEN"])
LOCATION = "projects/local/locations/global"


def skill_zip(name, body):
    archive = io.BytesIO()
    text = f"---\nname: {name}\ndescription: Says hello.\nlicense: MIT\n"
    with zipfile.ZipFile(archive, "w") as files:
        files.writestr(zipfile.ZipInfo("SKILL.md"), f"{text}metadata:\n  a: b\n---\n{body}\n")
    return archive.getvalue()


def card(skill):
    return {
        "name": "Billing Desk",
        "description": "Answers questions.",
        "version": "1",
        "protocolVersion": "0.3.0",
        "url": "https://billing.example.com/a2a",
        "skills": [{"id": skill, "name": skill, "description": "For an order.", "tags": ["money"]}],
    }
