"""What AWX does with the files in docs/examples/awx when it launches a job."""

import yaml
from jinja2.sandbox import ImmutableSandboxedEnvironment

from .checkout import ROOT

EXAMPLES = ROOT / "docs" / "examples" / "awx"


def load(name):
    return yaml.safe_load((EXAMPLES / name).read_text())


def inject(credential_type, folder, **inputs):
    """The environment that a credential of this type gives a job. Its files are written to `folder`."""
    (found,) = [each for each in load("credential-types.yml")["credential_types"] if each["name"] == credential_type]
    assert set(inputs) <= {field["id"] for field in found["inputs"]["fields"]}
    files = {}

    def render(text):
        return ImmutableSandboxedEnvironment().from_string(text).render(inputs, tower={"filename": files})

    for label, text in found["injectors"].get("file", {}).items():
        files[label.removeprefix("template.")] = folder / label
        (folder / label).write_text(render(text))
    return {name: render(text) for name, text in found["injectors"]["env"].items()}
