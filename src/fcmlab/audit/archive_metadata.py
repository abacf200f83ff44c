"""An archive's description as an RO-Crate 1.1, which repositories and their tools read."""

import hashlib
import mimetypes
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any
from urllib.parse import quote

from fcmlab.datasets.downloads import address_of

CRATE_FILE = "ro-crate-metadata.json"
_SPECIFICATION = "https://w3id.org/ro/crate/1.1"
_MEDIA_TYPES = {
    "nc": "application/x-netcdf",
    "yaml": "application/yaml",
    "md": "text/markdown",
    "lock": "text/plain",
}
Entity = dict[str, Any]  # one node of the JSON-LD graph


@dataclass(frozen=True)
class Member:
    """A file in an archive."""

    content: bytes
    role: str
    """What the file is, in a few words for people, such as "study file"."""


def crate_metadata(
    manifest: dict[str, Any],
    members: dict[str, Member],
    license: str | None,
    authors: tuple[str, ...],
) -> dict[str, Any]:
    """The content of `CRATE_FILE`: JSON-LD that describes each of `members`, by its path.

    It also records that `fcmlab run` made the outputs from the study file, the code and the data.
    """
    files = [_file_entity(name, member) for name, member in members.items()]
    outputs = [file for file in files if file["name"] in manifest["outputs"]]
    inputs = [file for file in files if file["name"].startswith("study/")]
    cited = _cited_data_entities(manifest, {file["sha256"] for file in inputs})
    people = [
        {"@id": f"#author-{number}", "@type": "Person", "name": name}
        for number, name in enumerate(authors, 1)
    ]
    licence_entity = _licence_entity(license)
    software = {
        "@id": "#fcmlab",
        "@type": "SoftwareApplication",
        "name": "fcmlab",
        "version": manifest["fcmlab"],
    }
    run = {
        "@id": "#run",
        "@type": "CreateAction",
        "name": "fcmlab run",
        "instrument": {"@id": software["@id"]},
        "object": _references(inputs + cited),
        "result": _references(outputs),
    }
    about = f"A study of fuzzy cognitive maps, with {', '.join(manifest['algorithms'])}."
    root = {
        "@id": "./",
        "@type": "Dataset",
        "name": manifest["name"],
        "description": manifest["study"].get("description") or about,
        "datePublished": datetime.now(UTC).date().isoformat(),
        "license": {"@id": licence_entity["@id"]},
        "hasPart": _references(files + [entity for entity in cited if entity["@type"] == "File"]),
        "mentions": {"@id": run["@id"]},
    }
    if people:
        root["author"] = _references(people)
    descriptor = {
        "@id": CRATE_FILE,
        "@type": "CreativeWork",
        "conformsTo": {"@id": _SPECIFICATION},
        "about": {"@id": "./"},
    }
    return {
        "@context": [f"{_SPECIFICATION}/context", {"sha256": "http://schema.org/sha256"}],
        "@graph": [descriptor, root, *files, *cited, *people, licence_entity, software, run],
    }


def _file_entity(name: str, member: Member) -> Entity:
    """The entity of a file in the archive, with its media type, size and checksum."""
    media_type = _MEDIA_TYPES.get(name.rpartition(".")[2]) or mimetypes.guess_type(name)[0]
    return {
        "@id": quote(name),
        "@type": ["File", "SoftwareSourceCode"] if name.endswith(".py") else "File",
        "name": name,
        "description": member.role,
        "encodingFormat": media_type or "application/octet-stream",
        "contentSize": str(len(member.content)),
        "sha256": hashlib.sha256(member.content).hexdigest(),
    }


def _cited_data_entities(manifest: dict[str, Any], included: set[str]) -> list[Entity]:
    """The entities of the study's data files that the archive cites but does not hold.

    `included` has the checksums of the files that it holds. Each entity has a checksum and a
    credit, and that of a built-in download also has its URL.
    """
    cited = {}
    for source in manifest["data"]:
        for file in source["files"]:
            address = address_of(file["sha256"])
            cited[file["sha256"]] = {
                "@id": address or f"#data-{file['sha256']}",
                "@type": "File" if address else "CreativeWork",
                "name": file["path"],
                "description": f"Not included. Credit: {source['credit']}",
                "sha256": file["sha256"],
            }
    return [entity for sha256, entity in cited.items() if sha256 not in included]


def _licence_entity(license: str | None) -> Entity:
    """The entity of a licence given by URL or SPDX identifier; for None, one that states none."""
    if not license:
        return {"@id": "#no-licence", "@type": "CreativeWork", "name": "No licence is stated"}
    address = license if "://" in license else f"https://spdx.org/licenses/{quote(license)}"
    return {"@id": address, "@type": "CreativeWork", "name": license}


def _references(entities: list[Entity]) -> list[Entity]:
    """Links to `entities`, in the form that JSON-LD takes them."""
    return [{"@id": entity["@id"]} for entity in entities]
