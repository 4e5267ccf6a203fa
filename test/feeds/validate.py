"""Judges an export with other people's tools. `validate.py ocsf FILE...` prints each file's faults, as JSON."""

import functools
import json
import sys


@functools.cache
def ocsf_validator(version, class_uid, profiles):
    from jsonschema import Draft202012Validator
    from ocsf_json_schema import OcsfJsonSchemaEmbedded, get_ocsf_schema

    schema = OcsfJsonSchemaEmbedded(get_ocsf_schema(version=version))
    name = schema.lookup_class_name_from_uid(class_uid=class_uid)
    return Draft202012Validator(schema.get_class_schema(class_name=name, profiles=list(profiles)))


def ocsf(path):
    faults = []
    with open(path, encoding="utf-8") as file:
        for event in map(json.loads, file):
            metadata = event["metadata"]
            validator = ocsf_validator(metadata["version"], event["class_uid"], tuple(metadata["profiles"]))
            faults += [f"{error.json_path}: {error.message}" for error in validator.iter_errors(event)]
    return {"faults": faults}


def prov(path):
    """Beyond reading the document, it looks for a relation to something that the document does not declare."""
    from prov.model import ProvDocument, ProvElement, ProvRelation, QualifiedName

    try:
        document = ProvDocument.deserialize(path, format="json")
    except Exception as error:
        return {"faults": [repr(error)]}
    declared = {element.identifier for element in document.get_records(ProvElement)}
    named = {value for relation in document.get_records(ProvRelation) for _, value in relation.formal_attributes}
    faults = [f"{name} is not declared" for name in named - declared if isinstance(name, QualifiedName)]
    return {"faults": faults, "records": len(document.get_records()), "provn": document.get_provn()}


print(json.dumps([{"ocsf": ocsf, "prov": prov}[sys.argv[1]](path) for path in sys.argv[2:]]))
