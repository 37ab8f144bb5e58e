"""The OpenAPI description, made from the routes themselves."""

import inspect
import re
from collections.abc import Mapping, Sequence
from functools import cache
from importlib.metadata import version
from typing import Any

from pydantic.json_schema import models_json_schema

from whosehand.records.base import Record
from whosehand.records.http_bodies import ProblemDetails
from whosehand_services.api.routing import PREFIX, Route

_PATH_PART = re.compile(r"<(?:(\w+)(?:\(.*?\))?:)?(\w+)>")
_FILE: dict[str, Any] = {"application/octet-stream": {}}


@cache
def describe(routes: Sequence[Route]) -> dict[str, Any]:
    """Build the OpenAPI document for some routes."""
    hinted = [route.hints.get(name) for route in routes for name in ("body", "return")]
    records: list[type[Record]] = [
        ProblemDetails,
        *(hint for hint in hinted if inspect.isclass(hint) and issubclass(hint, Record)),
    ]
    found, schemas = models_json_schema(
        [(record, "validation") for record in records], ref_template="#/components/schemas/{model}"
    )
    pointers = {record: {"schema": pointer} for (record, _), pointer in found.items()}
    paths: dict[str, dict[str, Any]] = {}
    for route in routes:
        paths.setdefault(PREFIX + _PATH_PART.sub(r"{\2}", route.path), {})[route.method.lower()] = _operation(
            route, pointers
        )
    return {
        "openapi": "3.1.0",
        "info": {"title": "whosehand", "version": version("whosehand")},
        "security": [{"token": []}],
        "paths": paths,
        "components": {"schemas": schemas["$defs"], "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}}},
    }


def _operation(route: Route, pointers: Mapping[Any, Any]) -> dict[str, Any]:
    summary, _, description = (inspect.getdoc(route.view) or "").partition("\n\n")
    parameters = [
        {"name": name, "in": "path", "required": True, "schema": {"type": "integer" if kind == "int" else "string"}}
        for kind, name in _PATH_PART.findall(route.path)
    ]
    if query := route.hints.get("query"):
        fields = query.model_json_schema()["properties"]
        parameters += [{"name": name, "in": "query", "schema": schema} for name, schema in fields.items()]
    if route.idempotency_key:
        parameters.append({"name": "Idempotency-Key", "in": "header", "schema": {"type": "string", "maxLength": 200}})
    answer = pointers.get(route.hints["return"])
    operation = {
        "operationId": route.view.__name__,
        "summary": summary,
        "description": description,
        "parameters": parameters,
        "responses": {
            str(route.status): {"description": "Done.", "content": {"application/json": answer} if answer else _FILE},
            "default": {"description": "An error.", "content": {"application/problem+json": pointers[ProblemDetails]}},
        },
    }
    if route.upload or "body" in route.hints:
        content = _FILE if route.upload else {"application/json": pointers[route.hints["body"]]}
        operation["requestBody"] = {"required": True, "content": content}
    return operation
