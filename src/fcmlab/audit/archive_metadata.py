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
Entity = dict[str, Any]


@dataclass(frozen=True)
class Member:
    """A file in an archive."""

    content: bytes
    role: str


def describe(
    manifest: dict[str, Any],
    members: dict[str, Member],
    license: str | None,
    authors: tuple[str, ...],
) -> dict[str, Any]:
    """The JSON-LD that says what each file is, and that fcmlab made the outputs from the rest."""
    files = [_file(name, member) for name, member in members.items()]
    outputs = [file for file in files if file["name"] in manifest["outputs"]]
    inputs = [file for file in files if file["name"].startswith("study/")]
    cited = _cited_data(manifest, {file["sha256"] for file in inputs})
    people = [
        {"@id": f"#author-{number}", "@type": "Person", "name": name}
        for number, name in enumerate(authors, 1)
    ]
    terms = _licence(license)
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
        "license": {"@id": terms["@id"]},
        "hasPart": _references(files + [entity for entity in cited if entity["@type"] == "File"]),
        "mentions": {"@id": run["@id"]},
        **({"author": _references(people)} if people else {}),
    }
    descriptor = {
        "@id": CRATE_FILE,
        "@type": "CreativeWork",
        "conformsTo": {"@id": _SPECIFICATION},
        "about": {"@id": "./"},
    }
    return {
        "@context": [f"{_SPECIFICATION}/context", {"sha256": "http://schema.org/sha256"}],
        "@graph": [descriptor, root, *files, *cited, *people, terms, software, run],
    }


def _file(name: str, member: Member) -> Entity:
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


def _cited_data(manifest: dict[str, Any], included: set[str]) -> list[Entity]:
    """The data files that are not in the archive, by checksum and, if they have one, address."""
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


def _licence(license: str | None) -> Entity:
    """The entity of a licence, given its address or its SPDX identifier."""
    if not license:
        return {"@id": "#no-licence", "@type": "CreativeWork", "name": "No licence is stated"}
    address = license if "://" in license else f"https://spdx.org/licenses/{quote(license)}"
    return {"@id": address, "@type": "CreativeWork", "name": license}


def _references(entities: list[Entity]) -> list[Entity]:
    return [{"@id": entity["@id"]} for entity in entities]
